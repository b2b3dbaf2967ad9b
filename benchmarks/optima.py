"""How near the default search comes to published optima, and how fast. Prints a Markdown table."""

import argparse
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import facilityclust
from benchmarks.published import best_known, instance


class Family(NamedTuple):
    query: str
    """Which rows of best_known.csv."""
    percent: float
    """The largest gap allowed."""
    time_limit: float | None = None


FAMILIES = {
    "or-library-median": Family("family == 'pmed' and problem == 'p-median'", 0),
    "or-library-center": Family("family == 'pmed' and problem == 'p-center'", 0),
    "tsplib-median": Family(
        "convention == 'floor' and (instance in ['rl1304', 'fl1400'] and k in [20, 100] or instance == 'pcb3038' "
        "and k in [20, 100, 300] or instance == 'rl5934' and k in [20, 200, 1000])", 0.02, 10,
    ),
    "usa13509": Family("instance == 'usa13509' and k in [25, 100, 1000]", 0.05, 20),
    "pla85900": Family("instance == 'pla85900' and k == 10000", 0.1, 30),
    "tsplib-center": Family(
        "problem == 'p-center' and (instance == 'u1060' and k in [20, 100] or instance == 'pcb3038' "
        "and k in [30, 200])", 0.5, 20,
    ),
    "p654-anywhere": Family("problem == 'weber'", 0.01),
    "fixed-costs": Family("problem == 'uflp'", 0),
    "maximal-cover": Family("problem == 'max-cover'", 0),
    "set-cover": Family("problem == 'set-cover'", 0),
    "or-library-capacitated": Family("family == 'pmedcap'", 0, 5),
    "sao-jose": Family("instance in ['SJC1', 'SJC2', 'SJC3a', 'SJC4a']", 0.1, 15),
    "p3038": Family("instance in ['p3038_600', 'p3038_1000']", 1.5, 60),
    "split-warehouses": Family(
        "problem == 'cflp-split' and (instance in ['cap41', 'cap64', 'cap113'] or "
        "parameter in ['8000', '6000', '5750'])", 0.05, 20,
    ),
    "holmberg": Family("instance.str.startswith('holmberg')", 0, 5),
    "yang": Family("instance.str.startswith('yang')", 0.1, 20),
    "tbed1": Family("instance.str.match('i[0-9]+_')", 0.5, 60),
    "cab-hubs": Family("family == 'cab'", 0),
    "australia-post": Family("family == 'ap' and instance not in ['AP100', 'AP200']", 0),
    "australia-post-large": Family("instance in ['AP100', 'AP200'] and k in [5, 10, 15, 20]", 0.01, 10),
    "two-stage": Family("instance in ['PSC1-C1-50', 'PSC1-C2-50', 'PSC1-C3-50']", 0.5, 30),
    "multi-product": Family("problem == 'multi-product-two-stage'", 0.5, 50),
}  # fmt: skip


def _solved(folder: Path, case: NamedTuple, time_limit: float | None, seed: int) -> tuple[float, float, float]:
    """The gap to the published value and to the bound, in percent, and the seconds."""
    demand, keys, best = instance(folder, case)
    started = time.perf_counter()
    plan = facilityclust.place(demand, **keys, seed=seed, **({"time_limit": time_limit} if time_limit else {}))
    seconds, sign = time.perf_counter() - started, -1 if case.problem == "max-cover" else 1
    if case.problem == "set-cover":
        return 100 * (plan.k / best - 1), np.nan, seconds
    proof = np.nan if plan.bound is None else 100 * sign * (1 - plan.bound / plan.value)
    return 100 * sign * (plan.value / best - 1), proof, seconds


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.optima", description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(FAMILIES)}; by default all")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="holds benchmarks/ and studies/")
    parser.add_argument("--each", action="store_true", help="also print each case")
    parser.add_argument("--no-time-limit", action="store_true", help="use the default effort throughout")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    if unknown := set(asked.families) - set(FAMILIES):
        parser.error(f"there is no family {unknown.pop()}")
    folder, missed = asked.data / "benchmarks", False
    known = best_known(asked.data)
    print("| family | cases | time limit | mean gap | worst gap | worst bound | longest | goal | met |")
    print("| --- " * 9 + "|")
    for name in asked.families or FAMILIES:
        query, percent, limit = FAMILIES[name]
        cases, limit, results = list(known.query(query).itertuples()), None if asked.no_time_limit else limit, []
        _solved(folder, cases[0], 0.2, 0)  # Loads the kernels, or compiles them.
        for case in cases:
            results.append(_solved(folder, case, limit, asked.seed))
            if asked.each:
                print(case.instance, case.k, "gap {:.4f}%, bound {:.3f}%, {:.1f} s".format(*results[-1]), flush=True)
        gaps, proofs, seconds = np.array(results).T
        met, proof = gaps.max() <= percent + 1e-4, np.fmax.reduce(proofs)
        cells = [name, len(cases), f"{limit} s" if limit else "none", f"{gaps.mean():z.3f}%", f"{gaps.max():z.3f}%"]
        cells += [
            "" if np.isnan(proof) else f"{proof:.2f}%",
            f"{seconds.max():.1f} s",
            f"{percent}%",
            "yes" if met else "NO",
        ]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
