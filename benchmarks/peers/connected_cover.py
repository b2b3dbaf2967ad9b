"""A connected cover with a hop limit as one program for HiGHS, with a variable for each site at each depth."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import block_array, csr_array, diags_array, eye_array, kron

from facilityclust.solvers.connected_cover.instance import ConnectedCover


def solved_whole(instance: ConnectedCover, time_limit_s: float) -> tuple[float, float]:
    """The best price and the lower bound. The instance has fibre, and its prices are finite."""
    sites, rows, depths = len(instance.gate), len(instance.weight), instance.max_hops
    hops = csr_array((np.ones(len(instance.hop_site)), instance.hop_site, instance.hop_start), (sites, sites))
    covers = csr_array((np.ones(len(instance.cover_row)), instance.cover_row, instance.cover_start), (sites, rows))
    built = kron(np.ones((1, depths)), eye_array(sites))
    unfed = eye_array(depths * sites) - kron(np.tri(depths, k=-1), hops)
    groups = csr_array((np.ones(sites), (instance.group, np.arange(sites))))
    weights = csr_array((instance.weight, (instance.requirement, np.arange(rows))))
    # The columns: built at each depth, facility, covered.
    blocks = [
        ([unfed, None, None], np.append(instance.gate, np.zeros((depths - 1) * sites))),
        ([groups @ built, None, None], np.ones(groups.shape[0])),
        ([-built, eye_array(sites), None], np.zeros(sites)),
        ([None, -covers.T, diags_array(instance.times.astype(float))], np.zeros(rows)),
        ([None, None, -weights], -instance.needed),
        ([None, csr_array(np.ones((1, sites))), None], [instance.most_facilities]),
    ]
    matrices, limits = zip(*blocks, strict=True)
    extra = instance.facility_price - instance.relay_price
    result = milp(
        np.concatenate([np.tile(instance.relay_price, depths), extra, np.zeros(rows)]),
        constraints=LinearConstraint(block_array(matrices), ub=np.concatenate(limits)),
        integrality=np.append(np.ones((depths + 1) * sites), instance.times > 1),
        bounds=Bounds(np.concatenate([np.zeros(depths * sites), instance.locked, np.zeros(rows)]), 1),
        options={"time_limit": time_limit_s, "mip_rel_gap": 0},
    )
    return (np.inf if result.x is None else result.fun), result.mip_dual_bound
