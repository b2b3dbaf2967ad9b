"""The cheapest facilities and relays that cover the rows and are linked: weighted connected cover with a hop limit.

`search` takes an `instance` on bare arrays, which `presolve` reduces. It runs `anneal` on a `plan`, whose halves are
the `network` of built sites and the `coverage` of the rows. `paths` finds the relays that link a site.
"""
