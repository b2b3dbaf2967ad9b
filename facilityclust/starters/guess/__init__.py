"""The reading keys that `init` writes, from what it sees in a file. A key that the user gave is never changed."""

from facilityclust.runtime.progress import hushed
from facilityclust.scenario.load import ScenarioFile
from facilityclust.starters.guess.draft import Draft
from facilityclust.starters.guess.places import guess_locate, guess_spacing, guess_table_of_costs
from facilityclust.starters.guess.rows import guess_ids, guess_weight, guess_where
from facilityclust.starters.guess.sheets import guess_sheets


def guessed(file: ScenarioFile) -> Draft:
    """Each step sees the table as the keys so far make it. A file that cannot be read raises InputError."""
    draft = Draft(file)
    steps = (guess_sheets, guess_spacing, guess_table_of_costs, guess_where, guess_locate, guess_ids, guess_weight)
    with hushed():
        for step in steps:
            step(draft)
    return draft
