"""The study of benchmarks/supply_chain.py as one mixed-integer program, handed whole to HiGHS.

    serve[row, site]            binary: each row has one site, which is open
    sized[site, size]           binary: at most one for a site, whose capacity holds its load
    piece[site, chord]          binary: an open site pays its stock on one chord of the square root
    on_piece[site, chord]       the load that it pays for there
    flow[plant, site, product]  each product's load comes from plants, within their capacities

Each promise is one row. Loads are in tonnes, which suits HiGHS's tolerances.
"""

import time
from typing import NamedTuple

import highspy
import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array

from benchmarks.supply_chain import PRODUCTS, PROMISES, SIZES, Answer, Study, stock_cost

TONNE = 1000.0
CHORDS = 6
"""Each ends at twice the load of the one before, and lies at most 1.5% under the root. The first starts at 0."""


class Found(NamedTuple):
    seconds: float
    answer: Answer


class Program:
    """Variables from 0 up, and rows that are added in blocks."""

    def __init__(self) -> None:
        self._costs: list[np.ndarray] = []
        self._binary: list[np.ndarray] = []
        self._entries: list[list[np.ndarray]] = []
        self._lower: list[np.ndarray] = []
        self._upper: list[np.ndarray] = []

    def variables(self, costs: np.ndarray, *, binary: bool) -> np.ndarray:
        """Their numbers, in the shape of their costs."""
        first = sum(map(len, self._costs))
        self._costs.append(costs.ravel())
        self._binary.append(np.full(costs.size, binary))
        return first + np.arange(costs.size).reshape(costs.shape)

    def require(
        self, count: int, *terms: tuple[ArrayLike, ArrayLike, ArrayLike], lower: ArrayLike = -np.inf, upper: ArrayLike
    ) -> None:
        """So many rows. A term has rows, variables and factors, which broadcast."""
        first = sum(map(len, self._lower))
        for term in terms:
            row, variable, factor = (each.ravel() for each in np.broadcast_arrays(*term))
            self._entries.append([first + row, variable, factor])
        self._lower.append(np.broadcast_to(lower, count))
        self._upper.append(np.broadcast_to(upper, count))

    def for_highs(self) -> highspy.HighsLp:
        row, variable, factor = map(np.concatenate, zip(*self._entries, strict=True))
        binary = np.concatenate(self._binary)
        lp = highspy.HighsLp()
        lp.num_col_ = len(binary)
        lp.num_row_ = sum(map(len, self._lower))
        lp.col_cost_ = np.concatenate(self._costs)
        lp.col_lower_ = np.zeros(len(binary))
        lp.col_upper_ = np.where(binary, 1, np.inf)
        lp.row_lower_ = np.concatenate(self._lower)
        lp.row_upper_ = np.concatenate(self._upper)
        lp.integrality_ = [highspy.HighsVarType(int(each)) for each in binary]
        matrix = coo_array((factor, (row, variable)), (lp.num_row_, lp.num_col_)).tocsc()
        lp.a_matrix_.start_ = matrix.indptr
        lp.a_matrix_.index_ = matrix.indices
        lp.a_matrix_.value_ = matrix.data
        return lp


class WholeChain:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.program = Program()
        self.row, self.site = np.nonzero(np.isfinite(study.serving))
        self.tonnes = study.kg[self.row] / TONNE
        self.serve = self.program.variables(study.serving[self.row, self.site], binary=True)
        self.sized = self.program.variables(self._at_each_site([each["fixed_cost"] for each in SIZES]), binary=True)
        lanes = np.repeat(TONNE * study.lanes[:, :, None], len(PRODUCTS), axis=2)
        self.flow = self.program.variables(lanes, binary=False)
        self._add_sites()
        self._add_stock()
        self._add_plants()
        self._add_promises()

    def answer(self, values: np.ndarray) -> Answer:
        taken = values[self.serve].round() == 1
        sized = values[self.sized].round()
        return Answer(
            self.site[taken], np.where(sized.any(axis=1), sized.argmax(axis=1), -1), TONNE * values[self.flow]
        )

    def _at_each_site(self, costs: ArrayLike) -> np.ndarray:
        return np.tile(costs, (len(self.study.sites), 1))

    def _add_sites(self) -> None:
        sites = len(self.study.sites)
        each = np.arange(sites)[:, None]
        pair = np.arange(len(self.row))
        capacity = np.array([size["capacity"] for size in SIZES]) / TONNE
        is_open = self.program.variables(np.zeros(sites), binary=True)
        self.program.require(len(self.study.rows), (self.row, self.serve, 1), lower=1, upper=1)
        self.program.require(len(pair), (pair, self.serve, 1), (pair, is_open[self.site], -1), upper=0)
        self.program.require(sites, (each, self.sized, 1), (each, is_open[:, None], -1), lower=0, upper=0)
        self.program.require(sites, (self.site, self.serve, self.tonnes), (each, self.sized, -capacity), upper=0)

    def _add_stock(self) -> None:
        sites = len(self.study.sites)
        each = np.arange(sites)[:, None]
        largest = max(size["capacity"] for size in SIZES)
        ends = np.append(0, largest / 2.0 ** np.arange(CHORDS)[::-1])
        slope = np.diff(stock_cost(ends)) / np.diff(ends)
        piece = self.program.variables(self._at_each_site(stock_cost(ends[1:]) - slope * ends[1:]), binary=True)
        on_piece = self.program.variables(self._at_each_site(TONNE * slope), binary=False)
        cell = np.arange(piece.size).reshape(piece.shape)
        self.program.require(sites, (each, piece, 1), (each, self.sized, -1), lower=0, upper=0)
        self.program.require(piece.size, (cell, on_piece, 1), (cell, piece, -ends[1:] / TONNE), upper=0)
        self.program.require(sites, (self.site, self.serve, self.tonnes), (each, on_piece, -1), lower=0, upper=0)

    def _add_plants(self) -> None:
        plants = self.study.plants
        cell = np.arange(self.flow[0].size).reshape(self.flow[0].shape)
        carried = cell[self.site, self.study.product[self.row]], self.serve, self.tonnes
        made = np.arange(len(plants))[:, None, None], self.flow, 1
        self.program.require(cell.size, carried, (cell, self.flow, -1), lower=0, upper=0)
        self.program.require(len(plants), made, upper=plants.capacity.to_numpy() / TONNE)

    def _add_promises(self) -> None:
        for promise in PROMISES:
            near = self.study.km[self.row, self.site] <= promise["limit"]
            least = promise["target"] * self.study.kg.sum() / TONNE
            self.program.require(1, (0, self.serve[near], self.tonnes[near]), lower=least, upper=np.inf)


def solved_whole(study: Study, time_limit: float) -> list[Found]:
    """Each better plan that HiGHS finds. The seconds leave out the building of the program."""
    chain = WholeChain(study)
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("time_limit", time_limit)
    solver.passModel(chain.program.for_highs())
    found = []

    def keep(event: highspy.HighsCallbackEvent) -> None:
        found.append(Found(time.perf_counter() - started, chain.answer(np.array(event.data_out.mip_solution))))

    solver.cbMipImprovingSolution.subscribe(keep)
    started = time.perf_counter()
    solver.run()
    return found
