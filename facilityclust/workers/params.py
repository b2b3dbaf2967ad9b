"""The tuning numbers of work on Dask."""

from typing import NamedTuple


class WorkersParams(NamedTuple):
    """The waits trade a quick error against a false one on a slow network."""

    connect_timeout_s: float = 5.0
    """How long a scheduler may take to accept a connection, or stay without workers."""
    reply_timeout_s: float = 20.0
    """A scheduler that is silent for so long is taken as dead. It is longer, since a busy one answers late."""
    close_timeout_s: float = 2.0
    """How long the end of a run waits for the scheduler to hear of it."""
    poll_s: float = 0.5
    """How often the scheduler is asked for its workers while tasks run. Asking more often takes its time."""
    startup_poll_s: float = 0.05
    """The same while it has none, when nothing else can go on."""
    broadcast_array_bytes: int = 1_000_000
    """A larger array within a broadcast object is broadcast apart. For a smaller one, a copy is cheaper than a task."""


WORKERS = WorkersParams()
