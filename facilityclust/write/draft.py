"""Files that are written aside and then swapped into a folder, so that no failure loses the earlier ones.

A draft is a hidden folder. It holds a lock, the `new` files and, during the swap, a journal and the files that leave:
the `earlier` ones, which go with the draft, and the `kept` ones, which become a folder of their own.
The system frees the lock of a process that dies, which tells an abandoned draft from one that is being written.
"""

import json
import os
import random
import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from facilityclust.runtime.errors import InputError

PREFIX = ".facilityclust-draft-"
_LOCK = "lock"
_JOURNAL = "journal.json"
_NEW = "new"
_EARLIER = "earlier"
_KEPT = "kept"

Writer = Callable[[BinaryIO], object]


@contextmanager
def drafted(folder: Path, writers: Mapping[str, Writer]) -> Iterator[Path]:
    """A draft with these files, written in order and safe on the disk. It is gone after the block."""
    while True:
        draft = folder / f"{PREFIX}{secrets.token_hex(6)}"
        # Not mkdtemp: on Windows, a file that is moved out of such a folder keeps its owner-only rights.
        draft.mkdir()
        with _held(draft) as held:
            # Until it is locked, another run may take it for abandoned.
            if not held:
                continue
            try:
                for part in (_NEW, _EARLIER, _KEPT):
                    (draft / part).mkdir()
                _write(draft / _NEW, writers)
                yield draft
            finally:
                _discard(draft)
            return


def swap(draft: Path, names: Sequence[str], earlier: Callable[[], Mapping[str, bool]]) -> Path | None:
    """Put the draft's files in the place of the `earlier` ones, which are asked for once no other run is swapping.

    `earlier` says of each file whether it must be kept. Those go to a new subfolder, which is returned.
    The last name leaves first and arrives last, so the set is whole whenever that file is there.
    """
    folder = draft.parent
    _take_turn(draft, {name: (draft / _NEW / name).stat().st_size for name in names})
    to_keep = earlier()
    for name in sorted(to_keep, key=lambda name: name != names[-1]):
        part = _KEPT if to_keep[name] else _EARLIER
        (folder / name).replace(draft / part / name)
    for name in names:
        (draft / _NEW / name).replace(folder / name)
    kept = _release_kept(draft)
    _flush(folder)
    return kept


def _release_kept(draft: Path) -> Path | None:
    """Move the kept files, if there are any, out of the draft in one step: to kept-1, or else kept-2, and so on."""
    if not _files_in(draft / _KEPT):
        return None
    folders = (draft.parent / f"{_KEPT}-{number}" for number in count(1))
    free = next(folder for folder in folders if not os.path.lexists(folder))
    return (draft / _KEPT).rename(free)


def _files_in(part: Path) -> list[Path]:
    """None if it is gone: a draft whose owner is removing it has lost its lock, and so looks abandoned."""
    try:
        return list(part.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def restore(folder: Path) -> None:
    """Undo the swap of any run that was killed in it, and clear away what killed runs left."""
    try:
        while _swapping(folder):
            time.sleep(0.01)
    except OSError as error:
        raise InputError(
            f"Cannot clear up after a run that was killed while writing to {folder}: {error.strerror or error}. "
            "See that the folder is writable and has no file open elsewhere."
        ) from error


def _swapping(folder: Path, own: Path | None = None) -> bool:
    """Discard the abandoned drafts, and say whether another is in its swap."""
    busy = False
    for draft in folder.glob(f"{PREFIX}*"):
        if draft == own or not _is_draft(draft):
            continue
        with _held(draft) as abandoned:
            if abandoned:
                _discard(draft)
            else:
                busy |= (draft / _JOURNAL).exists()
    return busy


def _is_draft(path: Path) -> bool:
    """Whether it is a folder that this user can clear, with no link to lead the clearing elsewhere."""
    usable = os.access(path, os.R_OK | os.W_OK | os.X_OK) and path.is_dir()
    return usable and not any((path / part).is_symlink() for part in ("", _LOCK, _NEW, _EARLIER, _KEPT))


@contextmanager
def _held(draft: Path) -> Iterator[bool]:
    """Lock the draft for the block, and say whether that was possible."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        held = False
        # filelock makes the lock's folder, which fails in either way if its owner is just removing it.
        with suppress(Timeout, FileNotFoundError, FileExistsError):
            stack.enter_context(FileLock(draft / _LOCK, blocking=False))
            held = (draft / _LOCK).exists()
        yield held
    # Windows keeps a lock's file, and so its folder, until the release.
    with suppress(OSError):
        draft.rmdir()


def _write(folder: Path, writers: Mapping[str, Writer]) -> None:
    """Each file goes to the disk while the next is being made."""
    with ExitStack() as files, ThreadPoolExecutor(1) as pool:
        flushes = []
        for name, writer in writers.items():
            writer(file := files.enter_context((folder / name).open("wb")))
            file.flush()
            flushes.append(pool.submit(os.fsync, file.fileno()))
        for flush in flushes:
            flush.result()
    _flush(folder)


def _take_turn(draft: Path, sizes: Mapping[str, int]) -> None:
    """The journal also claims the folder. Two runs that see each other's both step back."""
    while True:
        _write(draft, {_JOURNAL: lambda file: file.write(json.dumps(sizes).encode())})
        if not _swapping(draft.parent, draft):
            return
        (draft / _JOURNAL).unlink()
        time.sleep(random.SystemRandom().uniform(0, 0.05))


def _discard(draft: Path) -> None:
    """Undo an unfinished swap, then remove the draft. Cut short at any step, it can be done again."""
    try:
        sizes = dict(json.loads((draft / _JOURNAL).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        # Nothing moves until the journal is whole.
        sizes = {}
    if sizes and _files_in(draft / _NEW):
        _undo(draft, sizes)
    _release_kept(draft)
    (draft / _JOURNAL).unlink(missing_ok=True)
    shutil.rmtree(draft, ignore_errors=True)


def _undo(draft: Path, sizes: Mapping[str, int]) -> None:
    folder, last = draft.parent, list(sizes)[-1]
    for name, size in sizes.items():
        arrived = Path(name).name == name and not (draft / _NEW / name).exists()
        if arrived and (folder / name).is_file() and (folder / name).stat().st_size == size:
            (folder / name).replace(draft / _NEW / name)
    left = _files_in(draft / _EARLIER) + _files_in(draft / _KEPT)
    for path in sorted(left, key=lambda path: path.name == last):
        if os.path.lexists(folder / path.name):
            raise InputError(
                f"A run was killed while writing to {folder}, and {folder / path.name} has changed since. "
                f"Move that file to get the earlier files back, or delete {draft} to give them up."
            )
        path.replace(folder / path.name)
    _flush(folder)


def _flush(folder: Path) -> None:
    """Make the folder's names outlast a power cut. Windows and some network drives cannot be asked to."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
