"""Where results that are slow to build are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """`$SOFTNN_CACHE`, or the user's cache folder. It may not exist, or may be read-only."""
    return Path(os.environ.get("SOFTNN_CACHE") or user_cache_path("softnn"))
