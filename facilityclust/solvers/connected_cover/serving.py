"""What the rows pay, each at its cheapest facility.

Rows lie in blocks, and each block knows the most that any of its rows pays. A site whose least cost in the block is no
lower can change nothing there, so pricing a site reads only the blocks near it. The closure of a facility has its own
blocks served afresh, and so no second-best facility needs keeping.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import signed
from facilityclust.runtime.compiled import tight_kernel
from facilityclust.runtime.draws import Stream, below
from facilityclust.solvers.connected_cover.instance import FACILITY, ServingCosts
from facilityclust.solvers.connected_cover.network import BuiltSites
from facilityclust.solvers.connected_cover.records import Indices, Records, records
from facilityclust.solvers.connected_cover.serving_table import BLOCK, MOST_NEAR, ServingTable

SKIPPED_BLOCK_WORK = 1.5
READ_BLOCK_WORK = 20.0
"""What the budget is charged."""


class Serving(NamedTuple):
    table: ServingTable
    paid: ServingCosts
    blocks: Records
    """The `most` that a row pays, and what all have `paid`."""
    orphans: Indices
    """The rows that have lost their facility in this step."""
    totals: Records
    """One record: the counts of `rows`, `ranks` and `orphans`, and what all have `paid`."""


def empty_serving(table: ServingTable, sites: int) -> Serving:
    width = len(table.cost) // (sites + 1)
    paid = table.cost[sites * width :].copy()
    blocks = records(width // BLOCK, "", "most paid")
    blocks.most = paid.reshape(-1, BLOCK).max(axis=1)
    blocks.paid = paid.reshape(-1, BLOCK).sum(axis=1, dtype=float)
    totals = records(1, "rows ranks orphans", "paid")
    totals.ranks = min(MOST_NEAR, sites)
    totals.rows = len(table.near) // max(totals.ranks[0], 1)
    totals.paid = blocks.paid.sum()
    return Serving(table, paid, blocks, np.zeros(width, np.uint32), totals)


@tight_kernel
def saving(serving: Serving, totals: Records, site: int) -> float:
    """What the rows would save with a facility there. The work goes to the network's `totals`."""
    blocks = serving.blocks
    saved = 0.0
    read = 0
    for block in range(len(blocks)):
        at = site * len(blocks) + block
        if serving.table.least[np.uint64(at)] < blocks[block].most:
            read += 1
            for row in range(BLOCK):
                paid = np.float64(serving.paid[np.uint64(block * BLOCK + row)])
                saved += max(paid - serving.table.cost[np.uint64(at * BLOCK + row)], 0.0)
    totals.work += SKIPPED_BLOCK_WORK * len(blocks) + READ_BLOCK_WORK * read
    return saved


@tight_kernel
def reassign(serving: Serving, network: BuiltSites, site: int) -> None:
    """After the site has become a facility, or has ceased to be one."""
    blocks = serving.blocks
    opened = network.sites[site].role == FACILITY
    read = 0
    total = 0.0
    for index in range(len(blocks)):
        block = blocks[index]
        if serving.table.least[np.uint64(site * len(blocks) + index)] <= block.most:
            read += 1
            if opened:
                _offer(serving, site, index)
            elif _orphan(serving, site, len(network.sites) - 1, index):
                for slot in range(network.totals[0].built):
                    other = signed(network.built[slot])
                    if network.sites[other].role == FACILITY:
                        _offer(serving, other, index)
                read += network.totals[0].facilities // 2
            block.most = 0.0
            block.paid = 0.0
            for row in range(BLOCK):
                paid = np.float64(serving.paid[np.uint64(index * BLOCK + row)])
                block.most = max(block.most, paid)
                block.paid += paid
        # Summed afresh, so that rounding cannot build up.
        total += block.paid
    serving.totals[0].paid = total
    network.totals[0].work += SKIPPED_BLOCK_WORK * len(blocks) + 2 * READ_BLOCK_WORK * read


@tight_kernel
def _offer(serving: Serving, site: int, block: int) -> None:
    for row in range(block * BLOCK, (block + 1) * BLOCK):
        cost = serving.table.cost[np.uint64(site * len(serving.paid) + row)]
        serving.paid[np.uint64(row)] = min(serving.paid[np.uint64(row)], cost)


@tight_kernel
def _orphan(serving: Serving, site: int, no_facility: int, block: int) -> bool:
    """Leave the site's rows in this block without a facility. Returns whether it had any."""
    totals = serving.totals[0]
    found = False
    for row in range(block * BLOCK, min((block + 1) * BLOCK, totals.rows)):
        most = serving.table.cost[np.uint64(no_facility * len(serving.paid) + row)]
        if serving.table.cost[np.uint64(site * len(serving.paid) + row)] == serving.paid[np.uint64(row)] < most:
            found = True
            serving.paid[np.uint64(row)] = most
            if totals.orphans < len(serving.orphans):
                serving.orphans[totals.orphans] = row
                totals.orphans += 1
    return found


@tight_kernel
def cheap_site(serving: Serving, draws: Stream, ranks: int, anywhere: bool) -> int:
    """One of the first `ranks` for an orphan or, if `anywhere`, for the row that pays more of two."""
    totals = serving.totals[0]
    if totals.orphans and not anywhere:
        row = signed(serving.orphans[below(draws, totals.orphans)])
    else:
        row = below(draws, totals.rows)
        other = below(draws, totals.rows)
        if serving.paid[other] > serving.paid[row]:
            row = other
    return signed(serving.table.near[row * totals.ranks + below(draws, 1 + below(draws, min(ranks, totals.ranks)))])
