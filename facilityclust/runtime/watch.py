"""How a caller follows a run, and ends it early."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event, Lock

from facilityclust.runtime.context import setting
from facilityclust.runtime.errors import InputError

OnProgress = Callable[[float, float | None], object]
"""Takes the best plan's value, and the bound or None."""


@dataclass(eq=False)
class _Watch:
    stop: Event | None = None
    on_progress: OnProgress | None = None
    question: object = None
    """What the plans that are reported must be plans for. Searches for a curve or a cure have others."""
    best: tuple[float, ...] | None = None
    said: tuple[float, float | None] | None = None
    lock: Lock = field(default_factory=Lock)


_WATCH: ContextVar[_Watch | None] = ContextVar("watch", default=None)


class _OrStopped(Event):
    """Set by Ctrl-C, which leaves the caller's own event alone."""

    def __init__(self, stop: Event) -> None:
        super().__init__()
        self._stop = stop

    def is_set(self) -> bool:
        return super().is_set() or self._stop.is_set()


@contextmanager
def watching(stop: Event | None, on_progress: OnProgress | None) -> Iterator[None]:
    if stop is not None and not callable(getattr(stop, "is_set", None)):
        raise InputError(f"stop is {stop!r}. Give a threading.Event, and set it to end the search.")
    if on_progress is not None and not callable(on_progress):
        raise InputError(f"on_progress is {on_progress!r}. Give a function that takes a value and a bound.")
    with setting(_WATCH, _Watch(stop, on_progress)):
        yield


def interruption() -> Event:
    """For a run's budget."""
    watch = _WATCH.get()
    return _OrStopped(watch.stop) if watch and watch.stop else Event()


def was_stopped() -> bool:
    watch = _WATCH.get()
    return bool(watch and watch.stop and watch.stop.is_set())


def follow(question: object) -> None:
    """From here on, report the plans that are `found` for this."""
    if watch := _WATCH.get():
        watch.question = question


def found(question: object, rank: tuple[float, ...], value: float, bound: float | None = None) -> None:
    """A plan that keeps every rule. It is reported unless one of a lower `rank` has been."""
    watch = _WATCH.get()
    if watch is None or question != watch.question:
        return
    with watch.lock:
        if watch.best is None or rank <= watch.best:
            watch.best = rank
            finished(value, bound)


def finished(value: float, bound: float | None) -> None:
    watch = _WATCH.get()
    if watch and watch.on_progress and watch.said != (value, bound):
        watch.said = value, bound
        watch.on_progress(float(value), None if bound is None else float(bound))
