"""Output appears under its name only when it is whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex


def beside(path: Path, tag: str, mark: str) -> Path:
    return path.with_name(f".{path.name[:40]}.{tag}.{mark}")


def _scratch(path: Path, mark: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return beside(path, token_hex(4), mark)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` if the block succeeds."""
    path = path.resolve()
    scratch = _scratch(path, "partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, which replaces `path` if the block succeeds."""
    path = path.resolve()
    scratch = _scratch(path, "partial")
    scratch.mkdir()
    try:
        yield scratch
        replace_path(scratch, path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def replace_path(new: Path, path: Path) -> None:
    """A folder cannot be replaced in one step, so it is put back if the second step fails."""
    earlier = _scratch(path, "earlier")
    try:
        if path.is_dir():
            path.rename(earlier)
        new.replace(path)
    finally:
        if earlier.exists() and not path.exists():
            earlier.rename(path)
        shutil.rmtree(earlier, ignore_errors=True)
