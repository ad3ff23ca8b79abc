"""What a part of a model saves."""

from collections.abc import Callable
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

import numpy as np
from scipy import sparse

from softnn.core.arrays import Array

_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass
class State:
    """All that a part needs to be built again: values that JSON can hold, and named arrays."""

    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    # A pretrained encoder keeps its library's format, in a folder of its own.
    save_encoder: Callable[[Path], None] | None = None
    encoder_folder: Path | None = None
    language: str = "en"  # on loading: as the model read it, with its stop words and stemmer

    def put(self, prefix: str, arrays: dict[str, Array]) -> None:
        self.arrays |= {f"{prefix}/{name}": array for name, array in arrays.items()}

    def get(self, prefix: str) -> dict[str, Array]:
        return {
            name.removeprefix(f"{prefix}/"): array
            for name, array in self.arrays.items()
            if name.startswith(f"{prefix}/")
        }

    def nest(self, name: str, part: "State") -> None:
        self.values[name] = part.values
        self.put(name, part.arrays)

    def part(self, name: str) -> "State":
        return State(self.values[name], self.get(name))


def state_of(part: Any) -> State:
    """Of its annotated fields: JSON values, arrays, CSR arrays, records, and lists of records."""
    state = State()
    for name in _hints(type(part)):
        value = getattr(part, name)
        if isinstance(value, np.ndarray):
            state.arrays[name] = value
        elif isinstance(value, sparse.csr_array):
            state.values[name] = value.shape
            state.put(name, {key: getattr(value, key) for key in _SPARSE_PARTS})
        elif _is_record(type(value)):
            state.nest(name, state_of(value))
        elif isinstance(value, list) and value and _is_record(type(value[0])):
            items = State()
            for place, item in enumerate(value):
                items.nest(str(place), state_of(item))
            state.nest(name, items)
        else:
            state.values[name] = value
    return state


def fields_from(state: State, kind: type) -> dict[str, Any]:
    """Undoes `state_of`. The annotations choose the classes, so a checkpoint names none."""
    found: dict[str, Any] = {}
    for name, hint in _hints(kind).items():
        hint = get_args(hint)[0] if isinstance(hint, UnionType) else hint
        if name in state.arrays:
            found[name] = state.arrays[name]
        elif name not in state.values and hasattr(kind, name):
            continue  # it keeps its default
        elif not (value := state.values[name]) and not (value == {} and _is_record(hint)):
            found[name] = value
        elif hint is sparse.csr_array:
            found[name] = hint(tuple(map(state.get(name).get, _SPARSE_PARTS)), tuple(value))
            found[name].check_format()
        elif _is_record(hint):
            found[name] = restored(state.part(name), hint)
        elif get_origin(hint) is list and _is_record(item := get_args(hint)[0]):
            found[name] = [restored(state.part(name).part(place), item) for place in value]
        else:
            found[name] = value
    return found


def restored(state: State, record: Any) -> Any:
    return record(**fields_from(state, record))


def _hints(kind: type) -> dict[str, Any]:
    """A class's own constants are no part of its state."""
    hints = get_type_hints(kind)
    return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}


def _is_record(kind: Any) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")
