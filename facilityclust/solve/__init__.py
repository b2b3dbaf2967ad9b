"""From a problem to its solution: cluster, site, refine, assign."""
