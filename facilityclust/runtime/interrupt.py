"""Ctrl-C as a request to wind up the search."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from facilityclust.runtime.errors import InfeasibleError
from facilityclust.runtime.progress import tell
from facilityclust.runtime.watch import was_stopped


def interrupted_without_plan() -> KeyboardInterrupt | InfeasibleError:
    kind = InfeasibleError if was_stopped() else KeyboardInterrupt
    return kind("No plan that meets the constraints had been found yet.")


@contextmanager
def interruptible(interrupted: threading.Event) -> Iterator[None]:
    """In the block, the first Ctrl-C sets the event, and a second raises KeyboardInterrupt as usual."""
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def wind_up(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupted.set()
        tell("Stopping with the best plan so far. Press Ctrl-C again to give it up.", keep=False)

    signal.signal(signal.SIGINT, wind_up)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
