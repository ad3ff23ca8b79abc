"""Folders: of tables, of a partitioned table's parts, or of texts."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from softnn.core.errors import InputError
from softnn.data.fasttext_files import is_fasttext
from softnn.data.text_files import open_text, suffix_of

# What a data set says about itself.
_PAPERWORK = re.compile(
    r"(?i)(?:read_?me|licen[cs]e|citation|changelog|notice|copying)(?:[._-]\w+)?(?:\.md|\.txt)?"
    r"|(?:dataset_infos?|dataset_dict|dataset-metadata|state)\.json"
)
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def tables_in(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """None in a folder of texts: one with a subfolder for each label, or more texts than tables."""
    names = [name for name in _files(folder) if not name.name.startswith(("_", "~$"))]
    texts = list(filter(_is_text_file, names))
    if texts and texts[0].suffix.lower() == ".txt":
        with open_text(folder / texts[0]) as file:
            if is_fasttext(file.readline()):
                return [folder / name for name in texts if name.suffix.lower() == ".txt"]
    tables = [folder / n for n in names if suffix_of(n) in suffixes and not _is_text_file(n)]
    is_sorted = len({name.parts[0] for name in texts if len(name.parts) > 1}) > 1
    return [] if is_sorted or len(texts) > len(tables) else tables


def partition_of(path: Path, folders: Iterable[Path]) -> dict[str, str | None]:
    """The columns that stand in the names of the subfolders, as in `year=2026/`."""
    below = next((path.relative_to(f).parts[:-1] for f in folders if path.is_relative_to(f)), ())
    pairs = (map(unquote, part.split("=", 1)) for part in below if "=" in part[1:])
    return {key: None if value == _NO_VALUE else value for key, value in pairs}


def read_texts(folder: Path) -> Iterator[pd.DataFrame]:
    """Each file is a text, and its subfolder is its label."""
    texts = list(filter(_is_text_file, _files(folder)))
    if not texts:
        raise InputError(
            f"The folder {folder} has neither tables nor .txt files. Give a table, a list "
            '("data.path=[a.csv,b.csv]"), or a folder with a subfolder of texts for each label.'
        )

    def content(name: Path) -> str:
        with open_text(folder / name) as file:
            return file.read()

    yield pd.DataFrame(
        {
            "file": [name.as_posix() for name in texts],
            "text": [content(name) for name in texts],
            "label": [name.parts[0] if len(name.parts) > 1 else "" for name in texts],
        }
    )


def _files(folder: Path) -> list[Path]:
    """A README beside other texts, in a label's subfolder, may be one of them."""
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    others = [name for name in names if not _PAPERWORK.fullmatch(name.name)]
    among_texts = {name.parent for name in others if _is_text_file(name)} - {Path()}
    return sorted({*others, *(name for name in names if name.parent in among_texts)})


def _is_text_file(name: Path) -> bool:
    return name.suffix.lower() in (".txt", ".md", "")
