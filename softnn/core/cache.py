"""Where results that are slow to build are kept between runs."""

import hashlib
import os
from pathlib import Path


def cache_folder() -> Path:
    """`$SOFTNN_CACHE`, or the user's cache folder. It may not exist, or may be read-only."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("SOFTNN_CACHE") or user_cache_path("softnn"))


def digest(*key: object) -> str:
    return hashlib.sha256(repr(key).encode(errors="replace")).hexdigest()[:32]


def stamp(path: Path) -> list[tuple[str, int, int]]:
    """Changes when the file does, or any file of the folder."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
