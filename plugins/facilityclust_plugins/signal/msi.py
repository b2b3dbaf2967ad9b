"""Antenna patterns in the MSI Planet format: a header, and two cuts with an angle and a loss on each line."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facilityclust import InputError, opened
from facilityclust_plugins.signal.sampling import Floats

CUTS = ("HORIZONTAL", "VERTICAL")
HEADING = re.compile(rf"({'|'.join(CUTS)})(?:[\s:;,=]+(\d+)(?:[.,]0*)?)?[\s:;,]*", re.IGNORECASE)
NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
SAMPLE = re.compile(rf"({NUMBER})[\s;]+({NUMBER})[\s;,]*")
SAMPLE_WITH_COMMA = re.compile(r"([^,\s]+)\s*,\s*([^,\s]+)[\s,]*")
COMMENTS = ("#", "!", "//", "COMMENT")
DEEPEST_DB = 400.0
"""Simulated nulls may be absurdly deep, but not beyond this."""
WIDEST_STEP = 45.0
"""Degrees. A cut with a wider gap does not go round."""
NEAR_PEAK_DB = 3.0
"""One of the cuts comes at least so near to the peak, from which the losses are counted."""


class Cut(NamedTuple):
    degrees: Floats
    loss_db: Floats


class _Block(NamedTuple):
    """One cut as it is written."""

    line: int
    announced: int | None
    samples: dict[float, float]
    lines: list[int]


def read_msi(file: Path) -> tuple[Cut, Cut]:
    """The horizontal and the vertical cut. Vertical angles count down from the horizon."""
    blocks = _blocks(file)
    for name in CUTS:
        if name not in blocks:
            raise InputError(
                f"{file} has no line '{name} 360' with that cut below it. Give the whole antenna file, in the MSI "
                "Planet format."
            )
        _require_whole(file, name, blocks[name])
    angles = [np.array(list(blocks[name].samples)) for name in CUTS]
    values = [np.array(list(blocks[name].samples.values())) for name in CUTS]
    # The format leaves out the minus sign, but some makers write it.
    losses = [-each if each.max() <= 0 else each for each in values]
    for name, cut in zip(CUTS, losses, strict=True):
        if cut.min() < -NEAR_PEAK_DB:
            line = blocks[name].lines[int(cut.argmin())]
            raise _fault(file, line, f"{cut.min():g} dB is negative, unlike others. Give each as dB below the peak")
    if (least := min(cut.min() for cut in losses)) > NEAR_PEAK_DB:
        raise _fault(file, blocks[CUTS[0]].line, f"no loss is under {least:g} dB. Give each as dB below the peak")
    return Cut(angles[0], losses[0]), Cut(angles[1], losses[1])


def _text_of(file: Path) -> str:
    import chardet

    with opened(file) as stream:
        data = stream.read()
    return data.decode(chardet.detect(data)["encoding"] or "ascii", "replace")


def _blocks(file: Path) -> dict[str, _Block]:
    blocks: dict[str, _Block] = {}
    block = None
    for number, written in enumerate(_text_of(file).splitlines(), 1):
        # Files from DOS end in Ctrl-Z, and those from a spreadsheet may quote their cells.
        line = written.replace('"', "").replace("\x1a", "").strip()
        if not line.strip(",;") or line.upper().startswith(COMMENTS):
            continue
        if heading := HEADING.fullmatch(line):
            name = heading[1].upper()
            if name in blocks:
                raise _fault(file, number, f"this is a second {name} cut. Keep one pattern in a file")
            block = blocks[name] = _Block(number, int(heading[2]) if heading[2] else None, {}, [])
        elif block is not None:
            if line[0].isalpha() and block.announced is not None and len(block.samples) >= block.announced:
                # A line of the header may stand between the cuts, or after them.
                continue
            _add_sample(file, number, line, block)
    return blocks


def _add_sample(file: Path, number: int, line: str, block: _Block) -> None:
    found = SAMPLE.fullmatch(line) or SAMPLE_WITH_COMMA.fullmatch(line)
    if not found or not all(re.fullmatch(NUMBER, each) for each in found.groups()):
        raise _fault(file, number, f"{line[:40]!r} is not an angle and a loss in dB. Correct it")
    angle, loss = (float(each.replace(",", ".")) for each in found.groups())
    if abs(angle) > 360 or abs(loss) > DEEPEST_DB:
        raise _fault(file, number, f"{line[:40]!r} is out of range. Give an angle up to 360, and a loss in dB")
    if angle in block.samples:
        raise _fault(file, number, f"the angle {angle:g} stands twice in this cut. Correct it")
    block.samples[angle] = loss
    block.lines.append(number)


def _require_whole(file: Path, name: str, block: _Block) -> None:
    count = len(block.samples)
    round_once = np.unique(np.array(list(block.samples)) % 360)
    if block.announced not in (None, count, len(round_once)):
        problem = f"the {name} cut should have {block.announced:,} angles, but has {count:,}"
        raise _fault(file, block.line, f"{problem}, up to line {max(block.lines, default=block.line)}. Complete it")
    if not count or np.diff(round_once, append=round_once[0] + 360).max() > WIDEST_STEP:
        raise _fault(file, block.line, f"the {name} cut does not go round. Give the angles from 0 to 359")


def _fault(file: Path, line: int, said: str) -> InputError:
    return InputError(f"{file}, line {line}: {said}.")
