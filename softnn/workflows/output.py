"""Where a run writes, and what it may replace."""

import json
import math
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from softnn.core.claims import Claim, clear_dead_claims, is_claimed
from softnn.core.errors import InputError, listing
from softnn.data.documents import write_mapping
from softnn.data.read import SUFFIXES
from softnn.data.write import check_format

CONFIG, METRICS, REPORT = "config.yaml", "metrics.json", "report.html"
MODEL, SHARES, TOPICS, DESCRIPTIONS = "model", "shares.csv", "topics.csv", "descriptions.yaml"
SWEEP, STUDY, REVIEW, SUMMARY = "sweep.csv", "study.csv", "review.xlsx", "summary.xlsx"
# A run's `metrics.json` lists its files. These are the names in the folders that have no such
# list: a sweep's own, and those of the runs of earlier releases.
_UNLISTED_EDITABLE = (REVIEW, DESCRIPTIONS, "dictionaries.yaml")
_UNLISTED = {
    *(CONFIG, METRICS, REPORT, SHARES, TOPICS, SWEEP, STUDY, *_UNLISTED_EDITABLE, ".launcher"),
    *("box.png", "scree.png", "accuracy.png", "relations.csv", "markemes.csv", "pairs.csv"),
    *("model.json", "weights.safetensors", "encoder"),
}


def _new_folder() -> Path:
    for earlier in Path("outputs").glob("*/"):
        clear_dead_claims(earlier)
    name = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    folders = (Path("outputs", f"{name}_{n}" if n > 1 else name) for n in count(1))
    return next(folder for folder in folders if not (folder.exists() or is_claimed(folder)))


def output_folder(given: str | Path | None, overwrite: bool, inputs: Iterable[Path]) -> Claim:
    out = _new_folder() if given is None else Path(given).expanduser()
    _check_place(out, inputs)
    if Path.cwd().is_relative_to(out.resolve()):
        raise InputError(f"out={out} holds the working folder. Name a new one: out=outputs/first")
    if out.is_file():
        raise InputError(f"out={out} is a file, and this command writes a folder. Name another.")
    if out.exists() and any(out.iterdir()):
        others = _foreign_files(out)
        if others or not ((out / METRICS).exists() or any(out.glob(f"*/{METRICS}"))):
            names = listing(others or [path.name for path in out.iterdir()], 3)
            raise InputError(
                f"{out} holds files that are not a softnn run's ({names}), "
                "so it is never replaced. Name another folder with out=, or move them."
            )
        _check_overwrite(out, overwrite)
    return Claim(out, overwrite)


def output_file(
    given: str | Path | None, overwrite: bool, inputs: Iterable[Path], table_name: str | None
) -> Claim:
    """`table_name` is the default, and None for a file that is no table."""
    out = _new_folder() / str(table_name) if given is None else Path(given).expanduser()
    _check_place(out, inputs)
    if out.is_dir():
        raise InputError(
            f"out={out} is a folder. Name a file: out={out / f'new_{table_name or out.name}'}"
        )
    if table_name:
        check_format(out)
    if out.exists():
        _check_overwrite(out, overwrite)
    return Claim(out, overwrite)


def _foreign_files(folder: Path) -> list[str]:
    """What a run did not write, or a person has changed since."""
    listed, changed = None, []
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        record = json.loads((folder / METRICS).read_bytes())
        written, listed = record["checksums"], record.get("files")
        now = _checksums(folder, written if listed else _UNLISTED_EDITABLE)
        changed = [f"your changes to {name}" for name in now if written.get(name) != now[name]]
    foreign = [name for name in _names(folder) if name not in listed] if listed else []
    for path in () if listed else folder.iterdir():
        if path.is_dir() and (path.name == MODEL or path.name.isdigit()):
            foreign += [f"{path.name}/{name}" for name in _foreign_files(path)]
        elif path.name not in _UNLISTED:
            foreign.append(path.name)
    return [name for name in foreign if not name.endswith((".partial", ".DS_Store"))] + changed


def _names(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def _checksums(folder: Path, names: Iterable[str]) -> dict[str, int]:
    return {n: zlib.crc32((folder / n).read_bytes()) for n in names if (folder / n).is_file()}


def output_tables(
    given: str | Path | None,
    overwrite: bool,
    named: list[Path],
    paths: list[Path],
    checkpoint: Path,
) -> tuple[Claim, list[Path] | None]:
    """One table; or for several files, a folder with the name of a table for each.

    `paths` are the input files, and `named` the files and folders that they were named by.
    """
    out = Path(given or SHARES).expanduser()
    is_one = len(paths) == 1 and paths == named
    if out.suffix.lower() in SUFFIXES or is_one or out.suffix[1:].isalpha():
        return output_file(given, overwrite, [checkpoint, *paths], SHARES), None
    _check_place(out, [checkpoint, *paths])
    root = os.path.commonpath([path.absolute().parent for path in paths])
    names = [path.absolute().relative_to(root) for path in paths]
    names = [
        name if name.suffix.lower() in SUFFIXES else name.with_name(f"{name.name}.csv")
        for name in names
    ]
    if out.is_file() or Path.cwd().is_relative_to(out.resolve()):
        raise InputError(f"out={out} is a file, or holds the working folder. Name a new folder.")
    if any(out.resolve().is_relative_to(path.resolve()) for path in named):
        raise InputError(
            f"out={out} lies inside the input, and would be read with it. Name another."
        )
    if found := {path.relative_to(out) for path in out.rglob("*") if path.is_file()}:
        if others := sorted(found - {*names, Path(".DS_Store")}):
            raise InputError(
                f"{out} holds other files ({listing(others, 3)}), so it is never replaced. "
                "Name another folder with out=, or move them."
            )
        _check_overwrite(out, overwrite)
    return Claim(out, overwrite), names


def output_report(given: str | Path, overwrite: bool, inputs: list[Path]) -> tuple[Claim, Claim]:
    """The page, and its workbook. That has the page's name too, as a folder may hold several."""
    page = Path(given).expanduser()
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise InputError(f"report.path={page} must name a page, such as report.path=report.html")
    book = page.with_suffix(f".{SUMMARY}")
    for path in (page, book):
        _check_place(path, inputs, "report.path")
    if page.exists():
        _check_overwrite(page, overwrite, "report.path")
    return Claim(page, overwrite), Claim(book, overwrite)


def _check_place(out: Path, inputs: Iterable[Path], option: str = "out") -> None:
    for path in inputs:
        is_same = out.exists() and path.exists() and out.samefile(path)
        if is_same or path.resolve().is_relative_to(out.resolve()):
            raise InputError(f"{option}={out} would replace the input {path}. Name another.")
    parent = (
        next(folder for folder in out.resolve().parents if folder.exists())
        if out.resolve().parents
        else out
    )
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(
            f"{option}={out} cannot be written, as {parent} is no writable folder. Name another."
        )
    if out.is_dir():
        clear_dead_claims(out)


def _check_overwrite(out: Path, overwrite: bool, option: str = "out") -> None:
    if not overwrite:
        raise InputError(
            f"{out} exists. Name another with {option}=, or replace it with overwrite=true."
        )


def write_record(
    folder: Path,
    config: dict[str, Any],
    metrics: dict[str, Any],
    page: str,
    editable: Iterable[str],
) -> None:
    """The files that every run folder has. A person's changes to the `editable` are kept safe."""
    write_mapping(folder / CONFIG, config)
    write_page(folder / REPORT, page)
    files = [*_names(folder), METRICS]
    metrics = metrics | {"files": files, "checksums": _checksums(folder, editable)}
    (folder / METRICS).write_text(json.dumps(_finite(metrics), indent=1), encoding="utf-8")


def write_page(path: Path, page: str) -> None:
    path.write_text(page, encoding="utf-8", errors="replace", newline="")


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
