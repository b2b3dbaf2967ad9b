"""From what --scheduler says to a cluster that is ready for work."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from facilityclust.errors import InputError
from facilityclust.parallel import Executor, WorkersError, thread_count

if TYPE_CHECKING:
    from distributed import Client

LOOPBACK = "127.0.0.1"
SETTINGS: dict[str, object] = {
    "distributed.scheduler.http.routes": [],
    "distributed.scheduler.worker-ttl": None,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
}
"""No pages are served, no worker is given up for being slow, and no time goes on watching the work."""
_FORMS = "Give local, or a scheduler's address such as tcp://HOST:8786."


@contextmanager
def connected(scheduler: "str | Client") -> Iterator[Executor]:
    """A Client that is given stays open."""
    if find_spec("distributed") is None:
        raise InputError(
            '--scheduler needs Dask, which is not installed. In the project\'s folder, run: pip install ".[dask]"'
        )
    with ExitStack() as stack:
        # They start first, to load their libraries while this process loads its own.
        children = _children(stack) if scheduler == "local" else []
        import dask
        from distributed import Client

        from facilityclust.workers.cluster import Cluster

        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}))
        if isinstance(scheduler, Client):
            client = scheduler
        elif isinstance(scheduler, str):
            stack.enter_context(_quiet())
            client = _client(_local_scheduler(stack, children) if children else scheduler)
            stack.callback(_close, client)
            stack.callback(_end, children)
        else:
            raise InputError(f"scheduler is {scheduler!r}. {_FORMS} A Dask Client will do too.")
        cluster = Cluster(client, partial(_starting, children))
        stack.callback(cluster.close)
        if not children:
            cluster.width()
        yield cluster


def _client(address: str) -> "Client":
    from distributed import Client
    from distributed.comm import get_address_host_port

    from facilityclust.workers.cluster import PATIENCE_S

    try:
        host, port = get_address_host_port(address)
        if not host or not 0 < port < 65536:
            raise ValueError(address)
    except (ValueError, NotImplementedError) as error:
        raise InputError(f"--scheduler '{address}' is no address. {_FORMS}") from error
    try:
        return Client(address, timeout=PATIENCE_S, set_as_default=False)
    except (OSError, RuntimeError, TypeError) as error:
        reason = "" if isinstance(error, OSError) else f" ({error})"
        raise InputError(
            f"No Dask scheduler answers at {address}{reason}. Check the address, start one with `dask scheduler`, "
            "or use --scheduler local."
        ) from error


def _close(client: "Client") -> None:
    # A scheduler that has died cannot be told.
    with suppress(OSError):
        client.close(timeout=2)


def _children(stack: ExitStack) -> "list[subprocess.Popen[bytes]]":
    """Workers that wait for an address. Dask's own would run the user's script again, unless it had a guard."""
    folder = stack.enter_context(TemporaryDirectory(prefix="facilityclust-", ignore_cleanup_errors=True))
    command = [sys.executable, "-P", "-m", "facilityclust.workers.process", folder]
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    children: list[subprocess.Popen[bytes]] = []
    stack.callback(_end, children)
    for _ in range(thread_count()):
        # In a session of their own, they are spared the terminal's Ctrl-C, and go on while the search winds up.
        children.append(
            subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, env=settings, start_new_session=True)
        )
    return children


def _local_scheduler(stack: ExitStack, children: "list[subprocess.Popen[bytes]]") -> str:
    import dask
    from distributed import LocalCluster

    stack.enter_context(dask.config.set(SETTINGS))
    local = LocalCluster(
        n_workers=0, host=LOOPBACK, protocol="tcp://", dashboard_address=None, silence_logs=False,
        scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
    )  # fmt: skip
    address: str = stack.enter_context(local).scheduler_address
    for child in children:
        assert child.stdin is not None
        with suppress(BrokenPipeError):
            child.stdin.write(f"{address}\n".encode())
    return address


def _starting(children: "list[subprocess.Popen[bytes]]") -> bool:
    if children and all(child.poll() is not None for child in children):
        raise WorkersError(
            "Every local worker has died, perhaps for want of memory. Start fewer with --threads, or run without "
            "--scheduler."
        )
    return bool(children)


def _end(children: "list[subprocess.Popen[bytes]]") -> None:
    for child in children:
        with child:
            child.kill()


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs each lost connection with a traceback. What matters of that is raised here as one error."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado.application")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
