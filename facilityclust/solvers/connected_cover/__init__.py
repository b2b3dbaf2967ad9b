"""The cheapest facilities and relays that cover the rows and are linked: weighted connected cover with a hop limit.

`search` takes an `instance` on bare arrays, which `presolve` reduces. Each `run` takes the steps of `anneal` on a
`plan`: the `network` of built sites, the `coverage` of the rows, and their `serving` where they pay for it. `paths`
finds the relays that link a site. `solver` poses a level as an instance, with the serving `costs`.
"""
