"""The other end of `Bench.call`."""

import pickle
import sys
import time
from pathlib import Path


def main() -> None:
    letter = Path(sys.argv[1])
    setup, arguments, repeats = pickle.loads(letter.read_bytes())
    work, times = setup(*arguments), []
    for _ in range(repeats):
        started = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - started)
    letter.write_bytes(pickle.dumps((min(times), answer)))
