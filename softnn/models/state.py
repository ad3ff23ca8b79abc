"""What a part of a model saves."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from softnn.core.arrays import Array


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
