"""A run's hold on the name of its output, so that no run destroys the work of anyone else.

A claim is a lock on a hidden file beside the output. The system lifts it when its process dies.
"""

import glob
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from softnn.core.atomic import beside, replace_path
from softnn.core.cache import digest, stamp

_TAG = "[0-9a-f]" * 8
_PATIENCE = 0.2  # seconds; a run that is clearing dead claims holds each for a moment


class Claim:
    """Inside `with`, write a file or a folder at `scratch`, then `publish` it.

    `overwrite` covers only what is at `path` now. If a live run holds the name, or something
    else is there by the end, `path` becomes a free name beside it, and `notes` says so.
    """

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        self.path = self._wanted = path
        self._replaceable = stamp(path) if overwrite and path.exists() else []
        self._held = ExitStack()
        self.notes: list[str] = []

    def __enter__(self) -> Self:
        with ExitStack() as self._held:
            self._held.callback(_remove_empty, [p for p in self.path.parents if not p.exists()])
            clear_dead_claims(self.path.resolve().parent)
            if not self._take(self.path):
                self._give_way("is being written by another run")
            self.scratch = _lock_of(self.path).with_suffix(".partial") / self.path.name
            self.scratch.parent.mkdir(exist_ok=True)
            self._held = self._held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def publish(self) -> None:
        with suppress(OSError):  # such as a file that is open in Excel
            if not self.path.exists() or stamp(self.path) in ([], self._replaceable):
                return replace_path(self.scratch, self.path.resolve())
        self._give_way("changed or was in use during this run")
        shutil.move(self.scratch, self.path)

    def _take(self, path: Path) -> bool:
        try:
            self._held.enter_context(_holding(_lock_of(path), _PATIENCE))
        except Timeout:
            return False
        target = path.resolve()  # what a killed `atomic_file` or `atomic_folder` left
        for left in target.parent.glob(f".{glob.escape(target.name)}.{_TAG}.partial"):
            if not left.with_suffix(".claim").exists():
                _remove(left)
        return True

    def _give_way(self, reason: str) -> None:
        wanted = self._wanted
        suffix = wanted.suffix if wanted.suffix[1:].isalpha() else ""
        stem = wanted.name.removesuffix(suffix)
        others = (wanted.with_name(f"{stem}_{number}{suffix}") for number in count(2))
        self.path = next(p for p in others if not p.exists() and self._take(p) and not p.exists())
        self._replaceable = []
        self.notes = [f"{wanted} {reason}, so it was left alone. The result is in {self.path}."]


def is_claimed(path: Path) -> bool:
    return _lock_of(path).exists()


def clear_dead_claims(folder: Path) -> None:
    """Remove the unfinished output that killed runs left in `folder`."""
    for lock in list(folder.glob(f".*.{_TAG}.claim")):
        with suppress(OSError), _holding(lock, 0):  # its run is alive, or is another user's
            pass


def _lock_of(path: Path) -> Path:
    target = path.resolve()
    return beside(target, digest(target.name)[:8], "claim")


@contextmanager
def _holding(lock: Path, seconds: float) -> Iterator[None]:
    """The lock's scratch folder is gone both before and after."""
    with FileLock(lock, timeout=seconds):
        try:
            _remove(lock.with_suffix(".partial"))
            yield
        finally:
            _remove(lock.with_suffix(".partial"))
            _remove(lock)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _remove_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
