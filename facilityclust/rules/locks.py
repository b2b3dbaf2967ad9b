"""`open` and `forbid`: open[j] = 1, and open[j] = 0, for the sites that are named."""

from collections.abc import Iterator

import numpy as np

from facilityclust.model.places import Places
from facilityclust.model.rule import Count, Rule
from facilityclust.runtime.errors import excerpt


class Open(Rule):
    name = "open"
    settles_sites = True

    ids: list[str]

    def counts(self, sites: Places) -> Iterator[Count]:
        # With sizes, a site is listed once for each.
        listed: dict[str, list[int]] = {name: [] for name in self.ids}
        for at, name in enumerate(sites.ids):
            if name in listed:
                listed[name].append(at)
        for name, own in listed.items():
            yield Count(own, least=1, name=f"'{excerpt(name)}'")


class Forbid(Rule):
    name = "forbid"
    settles_sites = True

    ids: list[str]

    def counts(self, sites: Places) -> Iterator[Count]:
        named = set(self.ids)
        yield Count(np.array([name in named for name in sites.ids], bool), most=0)
