"""Bringing the checkpoints of earlier releases up to the current format."""

from typing import Any

import numpy as np

from softnn.models.state import State

NOT_SAVED = "<not saved>"  # in place of an option that may quote the texts

_LINEAR = ("pair_bayes", "svm", "stem_bayes", "complement_bayes", "piece_bayes")
_CHANNELS = {"linear": _LINEAR, "encoder": ("discriminant", "network"), "cnn": ("network",)}
# Each array of format 2 under its name in the modules' `state_dict`.
_RENAMED = {
    "cnn_stem_rows": "source cnn/words/stem_rows",
    "cnn_words/vectors": "source cnn/words/vectors",
    "cnn_words/rarity": "source cnn/words/idf",
    "cnn/filters": "source cnn/network/convolve.layers.0.weight",
    "cnn/filter_bias": "source cnn/network/convolve.layers.0.bias",
    "cnn/classes": "source cnn/network/classify.weight",
    "cnn/class_bias": "source cnn/network/classify.bias",
    "dense/mean": "source encoder/mean",
    "dense/bias": "source encoder/out.bias",
    **{
        f"dense/{n}": f"source encoder/{n}.weight"
        for n in ("hidden", "out", "direct", "discriminant")
    },
    **{f"dense/{n}_bias": f"source encoder/{n}.bias" for n in ("hidden", "discriminant")},
    "context/cell": "stage/network/read.sentence.weight",
    "context/overall": "stage/network/read.document.weight",
    "context/class": "stage/network/read.classes.weight",
    **{f"context/{n}": f"stage/network/read.{n}.weight" for n in ("traits", "out")},
    **{f"context/{r}.clues": f"stage/network/rounds.{r}.link.hidden.weight" for r in "01"},
    **{f"context/{r}.gates": f"stage/network/rounds.{r}.link.gates.weight" for r in "01"},
    **{
        f"context/{r}.{n}": f"stage/network/rounds.{r}.{n}.weight"
        for r in "01"
        for n in ("pooled", "mix", "out")
    },
}
# What predicting took from constants of the code.
_MODEL_SETTINGS: dict[str, dict[str, Any]] = {
    "clusters": {"smoothing": 0.3, "emission_power": 1.2, "long_sentence": 30, "sharpness": 1.5},
    "dictionaries": {
        "sharpness": 2.2,
        "context": {"neighbours": 0.3, "document": 0.15, "length_power": 0.75},
    },
    "markemes": {
        "sharpness": 0.4,
        "context": {"neighbours": 0.6, "document": 0.3, "length_power": 0.75},
    },
}
_SETTINGS = {
    "domain": {"length_power": 0.9},
    "quantifier": {"prior_texts": 0.2, "large_correction": 0.15, "drift": 3.0},
}
_OFF_TOPIC = {
    "confidence_weight": 0.17,
    "most_confidence": 0.99,
    "highest_ceiling": 0.98,
    "fall_power": 1.0,
}


def upgrade(version: int, parts: dict[str, State]) -> None:
    if version < 2:
        parts["thresholds"] = State({"presence": parts["confidence"].values.pop("presence")})
        parts["about"].values["no_topic"], parts["model"].values["context_losses"] = [], []
    if version < 3:
        parts["about"].values["claimed"] = []
        for old, new in {"familiarity": "domain", "confusion": "quantifier"}.items():
            parts |= {new: parts.pop(old)} if old in parts else {}
        _into_records(parts, parts["about"].values["model"])
    name, parameters = (parts["about"].values[key] for key in ("model", "parameters"))
    if version < 3 and name == "descriptions":  # whether it had any was not recorded
        parameters["descriptions"] = NOT_SAVED
        (parameters["model_options"] or {}).pop("descriptions", None)
    if version < 3 and name in ("cnn", "linear", "descriptions"):
        _into_modules(parts["model"], bool(parts["earlier_mentions"].values["weights"]))
    if version < 4 and "subtopics" in parts:
        _name_subtopics(parts["subtopics"].values)


def _name_subtopics(values: dict[str, Any]) -> None:
    """Their names followed from their words."""
    from softnn.topics.naming import listed_names

    for found in values["by_class"].values():
        found["names"] = listed_names(found["words"])
    values["whole_words"] = False


def _into_records(parts: dict[str, State], name: str) -> None:
    """Format 2 laid each part out by hand. Now its fields give the layout."""
    model, thresholds = parts["model"], parts["thresholds"].values
    for key in _SETTINGS.keys() & parts:
        parts[key].values["settings"] = _SETTINGS[key]
    if name in _MODEL_SETTINGS:
        model.values["settings"] = _MODEL_SETTINGS[name]
    parts["earlier_mentions"] = State(
        {"least": thresholds.pop("presence"), "weights": thresholds.pop("label_weights", None)}
    )
    if off_topic := thresholds.get("off_topic"):
        names = ("spread", "least_fit", "in_domain", "settings")
        thresholds["off_topic"] = dict(zip(names, [*off_topic, _OFF_TOPIC], strict=True))
    if domain := parts.get("domain"):
        domain.values["in_topics"] = domain.values["shape"]
    if subtopics := parts.get("subtopics"):
        by_place = {str(place): own for place, own in enumerate(subtopics.values["classes"])}
        subtopics.nest("by_class", State(by_place, subtopics.arrays))
        subtopics.values["classes"] = [""] * len(by_place)  # only the model knows them
    if name == "clusters":
        model.nest("chain", State({"stickiness": model.values["stickiness"]}, model.arrays))
    if name == "markemes":
        model.arrays["log_probabilities"] = model.arrays["log_chances"]


def _into_modules(model: State, gives_margins: bool) -> None:
    """Format 2 had loose arrays, and its settings were constants of the code."""
    old = model.values
    arrays = model.arrays = {
        _RENAMED.get(
            name, name.replace("linear/", "source linear/").replace("blend/", "stage/blend/")
        ): array
        for name, array in model.arrays.items()
    }
    arrays["lexicon/piece_sizes"] = np.array([4])
    sources = [name for name in _CHANNELS if model.get(f"source {name}")]
    channels = [f"{name}/{channel}" for name in sources for channel in _CHANNELS[name]]
    shape = len(old["classes"]), len(channels) - ("cnn" in sources), 1 + ("encoder" in sources)
    new: dict[str, Any] = {
        "sources": sources,
        "is_pretrained": "encoder" in sources and not model.get("encoder"),
        "trainer": {},
        "learned_from": "labels",
        "source linear": {},
        "source encoder": {"width": 256},
        "stage": {
            "blend": {"channels": channels, "prior_weight": 0.3},
            "gives_margins": gives_margins,
            "shape": shape,
            "own_part": old["own_part"],
            "losses": old["context_losses"],
            "settings": {"width": 16, "gate_width": 12, "rounds": 2, "sharpness": 1.5},
        },
    }
    if "cnn" in sources:
        settings = {"filters": len(arrays[_RENAMED["cnn/filters"]]), "widths": [3]}
        new["source cnn"] = {"settings": settings, "losses": old["cnn_losses"], "words": {}}
        model.put("source cnn/words", {"pieces": np.zeros(0, int), "piece_vectors": np.zeros(0)})
        arrays["source cnn/network/parts"] = np.zeros((0, shape[0]), np.float32)
    old |= new
