"""YAML files that people type: descriptions, dictionaries and patterns."""

from pathlib import Path
from typing import Any

import yaml

from softnn.core.errors import InputError
from softnn.data.text_files import open_text


class _AsTyped(yaml.BaseLoader):
    """Every value stays text, so that the labels `no`, `007` and `null` survive."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        names = [str(key.value) for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if names[place] in names[:place]:
                problem = f"{names[place]!r} stands twice; join the two entries"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def read_mapping(path: Path, example: str) -> dict[str, Any]:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a YAML file with lines such as: {example}")
    with open_text(path) as file:
        text = file.read().replace("\xa0", " ").expandtabs(2)  # editors slip these into indents
    try:
        found = yaml.load(text, _AsTyped)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise InputError(
            f"{path.name} cannot be read{f' at line {mark.line + 1}' if mark else ''} ({problem}). "
            f"Write lines such as: {example}, and put a text that holds a colon in quotes."
        ) from None
    if isinstance(found, list):  # of names, or of one entry each
        found = {
            k: v
            for item in found
            for k, v in (item if isinstance(item, dict) else {str(item): ""}).items()
        }
    if not isinstance(found, dict) or not found:
        raise InputError(f"{path.name} must give each name its entries, like this: {example}")
    return found


def write_mapping(path: Path, values: dict[str, Any], heading: str = "") -> None:
    comment = "".join(f"# {line}\n" for line in heading.splitlines())
    text = yaml.safe_dump(values, allow_unicode=True, sort_keys=False, width=1000)
    path.write_text(comment + text, encoding="utf-8", errors="replace")
