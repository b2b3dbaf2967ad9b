"""Work spread over threads. Results keep their order, so a plan never depends on the thread count."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The threads that work may use here: those asked for, else one for each core."""
    if asked := _THREADS.get():
        return asked
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Use this many threads inside the block; None means one for each core."""
    token = _THREADS.set(count)
    try:
        yield
    finally:
        _THREADS.reset(token)


def spread(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Call `work` on each item, on the run's threads. A nested call stays on its own thread."""
    items = list(items)
    count = min(thread_count(), len(items))
    if count <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(count, initializer=_THREADS.set, initargs=(1,))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def in_turn(work: Callable[[Item], Result], items: Iterable[Item], at_once: int) -> Iterator[Result]:
    """The results of `work` in the order of the items, with no more than `at_once` under way on one machine.

    The work may be done in another process, so it must return what it finds and change nothing.
    """
    count, pending = min(thread_count(), at_once), deque[Future[Result]]()
    pool = ThreadPoolExecutor(count, initializer=_THREADS.set, initargs=(1,))
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def chunks(length: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover range(length)."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
