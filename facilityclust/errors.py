"""Failures that are the user's to mend. Anything else is a bug, and keeps its traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the line or key, and the cure."""


class InfeasibleError(ValueError):
    """No plan meets the constraints. The message names the constraint and a value that would work."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt word, or else lists the choices."""
    spelt = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold(), spelt, n=1):
        return f"Did you mean '{spelt[near[0]]}'?"
    return f"Choose from: {', '.join(spelt.values())}." if spelt else "There are none to choose from."
