"""Whether the demand is streamed, and in pieces of what size."""

from collections.abc import Callable
from typing import NamedTuple

from facilityclust.cost.model import CostModel
from facilityclust.read.parts import Stream
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.memory import AT_REST, in_words, memory_budget
from facilityclust.scenario.schema import Scenario
from facilityclust.stream.params import SIZING

MOST_ROWS = 10_000_000_000
_FACILITY_COSTS = ("stock", "unit_cost", "opening_cost", "closing_cost")


class Sizes(NamedTuple):
    """They follow from the input and the memory alone, so that the plan does not depend on threads or workers."""

    part_rows: int
    """The rows that are read together."""
    summary_rows: int
    parts_at_once: int
    """The most parts in one machine's memory."""


def sizes_for(
    stream: Stream, scenario: Scenario, model: CostModel, states_capacity: Callable[[], bool]
) -> Sizes | None:
    """None if the demand is to be read whole. Raises InputError if it neither fits nor can stream.

    `states_capacity` reads the files of sites, so it is called only for demand that is large.
    """
    if stream.rows > MOST_ROWS:
        raise InputError(
            f"{stream.source} has about {stream.rows:,} rows, and the most is {MOST_ROWS:,}. "
            "Sum up the rows that share a place, with a column of weights."
        )
    quicker_in_memory = stream.rows < SIZING.always_from_rows
    fits_under_any_rules = _bytes_needed(stream) <= memory_budget()
    if fits_under_any_rules and quicker_in_memory:
        return None
    if obstacle := _obstacle(stream, scenario, model, states_capacity):
        if fits_under_any_rules:
            return None
        raise too_large(stream, obstacle)
    row_bytes = SIZING.working_bytes + SIZING.cell_copies * stream.row_bytes
    spare_bytes = memory_budget() - AT_REST - SIZING.allocator_slack_bytes
    if stream.rows * row_bytes <= spare_bytes and quicker_in_memory:
        return None
    return _sizes_within(spare_bytes, row_bytes, scenario.facilities.k_range()[1] or 0)


def too_large(stream: Stream, obstacle: str) -> InputError:
    needed = in_words(_bytes_needed(stream))
    return InputError(
        f"{stream.source} has about {stream.rows:,} rows, which do not fit in {in_words(memory_budget())} of memory, "
        f"and {obstacle}, so they cannot be streamed. They would need about {needed}. Give --memory {needed} on a "
        "machine that has it, or sum up the rows that share a place."
    )


def _sizes_within(spare_bytes: int, row_bytes: float, k: int) -> Sizes:
    part_rows = min(SIZING.part_rows, int(spare_bytes / SIZING.part_memory_divisor / row_bytes))
    parts_at_once = int(spare_bytes / SIZING.parts_memory_divisor / row_bytes / max(part_rows, 1))
    wanted_rows = max(SIZING.summary_rows, SIZING.summary_rows_per_facility * k)
    summary_rows = min(wanted_rows, int(spare_bytes / SIZING.summary_memory_divisor / row_bytes))
    return Sizes(
        part_rows=max(part_rows, SIZING.min_rows),
        summary_rows=max(summary_rows, SIZING.min_summary_rows_per_facility * k, SIZING.min_rows),
        parts_at_once=max(parts_at_once, 1),
    )


def _bytes_needed(stream: Stream) -> float:
    """The memory that is enough for all the rows, under any rules."""
    working_bytes = max(SIZING.capacitated_bytes, SIZING.working_bytes)
    return AT_REST + stream.rows * (working_bytes + SIZING.cell_copies * stream.row_bytes)


def _obstacle(stream: Stream, scenario: Scenario, model: CostModel, states_capacity: Callable[[], bool]) -> str | None:
    """Why all the rows must be at hand together."""
    if scenario.supply:
        return "[supply] makes each row depend on the others"
    if scenario.horizon:
        return "[horizon] is decided on all the rows together"
    for section, keys in scenario.levels().items():
        for key in _FACILITY_COSTS:
            if getattr(keys, key):
                return f"{section}.{key} is weighed on all the rows together"
        if keys.capacity:
            return f"{section}.capacity makes each row depend on the others"
        if keys.min_load:
            return f"{section}.min_load makes each row depend on the others"
        if keys.match:
            return f"{section}.match tells rows of one place apart"
        if keys.sizes:
            return f"{section}.sizes may make each row depend on the others"
        if keys.rate == 0:
            return f"{section}.rate = 0 ranks plans by two sums"
    if scenario.backhaul:
        return "[backhaul] is decided on all the rows together"
    if scenario.service:
        return "[[service]] is judged on all the rows together"
    if scenario.demand.assign:
        return "demand.assign tells rows of one place apart"
    if scenario.demand.product:
        return "demand.product tells rows of one place apart"
    if listed := scenario.demand.listed():
        return f"the list in demand.{next(iter(listed))} turns each line into several rows"
    if scenario.demand.spacing_m and not stream.raster:
        return "demand.spacing_m turns each shape into many rows"
    if scenario.rules:
        return "[[rules]] may tell rows of one place apart"
    if scenario.flows:
        return "[flows] joins the rows to each other"
    if states_capacity():
        return "the sites' own capacities make each row depend on the others"
    if model.uses_row_amounts:
        return f"the cost model '{model.name}' goes by each row's own weight"
    if not model.uses_positions:
        return f"the cost model '{model.name}' knows each row by its id"
    return None
