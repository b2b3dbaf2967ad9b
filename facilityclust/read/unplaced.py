"""The sites of a cost model that uses no positions."""

import numpy as np

from facilityclust.arrow import texts
from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.errors import InputError
from facilityclust.model.places import Places, Records


def own_sites(model: CostModel, earth: bool, section: str) -> Places:
    """The sites that the model knows by their ids, for a scenario that names none."""
    with Cost(model, earth).blamed():
        ids = model.site_ids()
    if ids is None or not len(ids):
        raise InputError(
            f"The cost model '{model.name}' uses no positions, so facilities cannot stand just anywhere. "
            f'Set {section}.sites to a file of sites, or to "demand".'
        )
    nowhere = np.full(len(ids), np.nan)
    return Places(nowhere, nowhere, earth, np.ones(len(ids)), 1, Records(f"the sites of '{model.name}'", texts(ids)))
