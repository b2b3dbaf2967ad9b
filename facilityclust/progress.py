"""What a long run is doing now. It goes to the `facilityclust` logger, which the command line shows."""

import logging

LOGGER = logging.getLogger("facilityclust")


def doing(what: str) -> None:
    """Name the step under way. It replaces the last one, and is shown only if the run is long."""
    LOGGER.debug(what)


def tell(what: str) -> None:
    """Say something that stays on the screen."""
    LOGGER.info(what)
