"""The search over a finite set of sites, on bare arrays. It knows no geometry."""
