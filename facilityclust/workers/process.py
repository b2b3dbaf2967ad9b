"""One worker of `--scheduler local`. It reads the scheduler's address from its input, and ends when that closes."""

import asyncio
import logging
import os
import signal
import sys
from threading import Thread

import dask
from distributed import Worker

from facilityclust.process import own_process
from facilityclust.workers.connect import LOOPBACK, SETTINGS


async def _serve(address: str, folder: str) -> None:
    async with Worker(
        address, nthreads=1, memory_limit=0, host=LOOPBACK, dashboard_address=f"{LOOPBACK}:0", local_directory=folder
    ) as worker:
        await worker.finished()


def _end_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    from facilityclust.solve.pipeline import warm_up

    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    warm_up()
    if address := sys.stdin.readline().strip():
        Thread(target=_end_with_parent, daemon=True).start()
        with dask.config.set(SETTINGS):
            asyncio.run(_serve(address, sys.argv[1]))
    os._exit(0)


if __name__ == "__main__":
    # Windows has no sessions, and passes Ctrl-C to every process of the console.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with own_process():
        main()
