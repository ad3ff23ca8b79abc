"""Bringing the checkpoints of earlier releases up to the current format."""

from typing import Any

from softnn.models.state import State

NOT_SAVED = "<not saved>"  # in place of an option that may quote the texts

_LINEAR = ("pair_bayes", "svm", "stem_bayes", "complement_bayes", "piece_bayes")
_CHANNELS = {"linear": _LINEAR, "encoder": ("discriminant", "network"), "cnn": ("network",)}
# Each array of format 2 under its name in the modules' `state_dict`.
_RENAMED = {
    "cnn_stem_rows": "source cnn/stem_rows",
    "cnn_words/vectors": "source cnn/network/vectors",
    "cnn_words/rarity": "source cnn/network/idf",
    "cnn/filters": "source cnn/network/convolutions.0.weight",
    "cnn/filter_bias": "source cnn/network/convolutions.0.bias",
    "cnn/classes": "source cnn/network/classify.weight",
    "cnn/class_bias": "source cnn/network/classify.bias",
    "dense/mean": "source encoder/mean",
    "dense/bias": "source encoder/out.bias",
    **{
        f"dense/{n}": f"source encoder/{n}.weight"
        for n in ("hidden", "out", "direct", "discriminant")
    },
    **{f"dense/{n}_bias": f"source encoder/{n}.bias" for n in ("hidden", "discriminant")},
    "context/cell": "context/read.sentence.weight",
    "context/overall": "context/read.document.weight",
    "context/class": "context/read.classes.weight",
    **{f"context/{n}": f"context/read.{n}.weight" for n in ("traits", "out")},
    **{f"context/{r}.clues": f"context/rounds.{r}.link.hidden.weight" for r in "01"},
    **{f"context/{r}.gates": f"context/rounds.{r}.link.gates.weight" for r in "01"},
    **{
        f"context/{r}.{n}": f"context/rounds.{r}.{n}.weight"
        for r in "01"
        for n in ("pooled", "mix", "out")
    },
}


def upgrade(version: int, parts: dict[str, State]) -> None:
    if version < 2:
        parts["thresholds"] = State({"presence": parts["confidence"].values.pop("presence")})
        parts["about"].values["no_topic"], parts["model"].values["context_losses"] = [], []
    if version < 3:
        parts["about"].values["claimed"] = []
        for old, new in {"familiarity": "domain", "confusion": "quantifier"}.items():
            parts |= {new: parts.pop(old)} if old in parts else {}
    name, parameters = (parts["about"].values[key] for key in ("model", "parameters"))
    if version < 3 and name == "descriptions":  # whether it had any was not recorded
        parameters["descriptions"] = NOT_SAVED
        (parameters["model_options"] or {}).pop("descriptions", None)
    if version < 3 and name in ("cnn", "linear", "descriptions"):
        _into_modules(parts["model"], bool(parts["thresholds"].values.get("label_weights")))


def _into_modules(model: State, gives_margins: bool) -> None:
    """Format 2 had loose arrays, and its settings were constants of the code."""
    old = model.values
    arrays = model.arrays = {
        _RENAMED.get(name, name.replace("linear/", "source linear/")): array
        for name, array in model.arrays.items()
    }
    sources = [name for name in _CHANNELS if model.get(f"source {name}")]
    channels = [f"{name}/{channel}" for name in sources for channel in _CHANNELS[name]]
    shape = len(old["classes"]), len(channels) - ("cnn" in sources), 1 + ("encoder" in sources)
    new: dict[str, Any] = {
        "sources": sources,
        "gives_margins": gives_margins,
        "trainer": {},
        "source linear": {},
        "source encoder": {"width": 256},
        "blend": {"channels": channels, "prior_weight": 0.3},
        "context": {
            "shape": shape,
            "own_part": old["own_part"],
            "losses": old["context_losses"],
            "settings": {"width": 16, "gate_width": 12, "rounds": 2, "sharpness": 1.5},
        },
    }
    if "cnn" in sources:
        filters = arrays[_RENAMED["cnn/filters"]] = arrays[_RENAMED["cnn/filters"]][:, :, None]
        settings = {"filters": len(filters), "widths": [3]}
        new["source cnn"] = {"settings": settings, "losses": old["cnn_losses"]}
    old |= new
