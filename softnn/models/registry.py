"""The models by name. A checkpoint can name only these, and never a class."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any

from softnn.core.errors import InputError

ENTRY_POINTS = "softnn.models"
_METHODS = ("fit", "sentence_shares", "state", "from_state")
BUILT_IN = {
    "cnn": "softnn.models.two_stage:TwoStageModel",
    "linear": "softnn.models.two_stage:TwoStageModel",
    "descriptions": "softnn.models.descriptions.model:DescribedModel",
    "clusters": "softnn.models.clusters.model:ClusterModel",
    "dictionaries": "softnn.models.dictionaries.model:DictionaryModel",
    "markemes": "softnn.models.markemes.model:MarkemeModel",
}
_registered: dict[str, type] = {}


def register_model(name: str, model: type) -> None:
    """Let `SoftClassifier(name)` and `load` build this class, which follows `softnn.Model`."""
    if not isinstance(name, str) or name in BUILT_IN:
        raise InputError(f"The name {name!r} cannot be used for a model of yours. Choose another.")
    if missing := [method for method in _METHODS if not callable(getattr(model, method, None))]:
        raise InputError(f"The model {name} lacks {', '.join(missing)}. See softnn.Model.")
    _registered[name] = model


def model_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *_registered, *entry_points(group=ENTRY_POINTS).names]))


def model_class(name: str) -> Any:
    if name in BUILT_IN:
        return EntryPoint(name, BUILT_IN[name], ENTRY_POINTS).load()
    return _registered.get(name) or entry_points(group=ENTRY_POINTS)[name].load()
