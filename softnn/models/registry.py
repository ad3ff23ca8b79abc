"""The models and the sources of evidence by name. A checkpoint names these, and never a class."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from softnn.core.errors import InputError, check_choice
from softnn.embeddings.options import EMBEDDING_OPTIONS, CorpusOptions, EmbeddingOptions
from softnn.models import options as kinds
from softnn.models.protocol import Model, Runtime

if TYPE_CHECKING:
    import torch

MODEL_ENTRY_POINTS, EVIDENCE_ENTRY_POINTS = "softnn.models", "softnn.evidence"
_METHODS = ("fit", "sentence_shares", "state", "from_state")


@dataclass(frozen=True)
class ModelSpec:
    """What a model needs. This is known without importing it, or torch."""

    target: str | type
    options: type[kinds.ModelOptions] | None = None  # None: the class takes them itself
    # `named` needs the labels' names, from the rows or from its options.
    labels: Literal["needed", "named", "optional", "ignored"] = "optional"
    embeddings: tuple[str, ...] = ()  # those that it can use; the first is its default

    def load(self) -> Any:
        return resolve_name(self.target) if isinstance(self.target, str) else self.target


_HOME, _ANY = "softnn.models", tuple(EMBEDDING_OPTIONS)
BUILT_IN = {
    "cnn": ModelSpec(f"{_HOME}.two_stage.model:TwoStageModel", kinds.CnnOptions, "needed", _ANY),
    "linear": ModelSpec(
        f"{_HOME}.two_stage.model:TwoStageModel", kinds.LinearOptions, "needed", _ANY
    ),
    "descriptions": ModelSpec(
        f"{_HOME}.descriptions.model:DescribedModel",
        kinds.DescriptionOptions,
        "named",
        ("pretrained", "distilled"),
    ),
    "clusters": ModelSpec(
        f"{_HOME}.clusters.model:ClusterModel", kinds.ClusterOptions, "ignored", _ANY
    ),
    "dictionaries": ModelSpec(
        f"{_HOME}.dictionaries.model:DictionaryModel", kinds.DictionaryOptions
    ),
    "markemes": ModelSpec(f"{_HOME}.markemes.model:MarkemeModel", kinds.MarkemeOptions),
}
BUILT_IN_EVIDENCE = {
    "linear": f"{_HOME}.two_stage.evidence.linear.source:LinearEvidence",
    "noisy_or": f"{_HOME}.two_stage.evidence.noisy_or:NoisyOrEvidence",
    "sentence_linear": f"{_HOME}.two_stage.evidence.sentence_linear:SentenceLinearEvidence",
    "encoder": f"{_HOME}.two_stage.evidence.encoder:EncoderEvidence",
    "cnn": f"{_HOME}.two_stage.evidence.cnn.source:CnnEvidence",
}
_models: dict[str, ModelSpec] = {}
_evidence: dict[str, type] = {}


def register_model(name: str, model: type) -> None:
    """Let `SoftClassifier(name)` and `load` build this class, which follows `softnn.Model`."""
    _check_name(name, BUILT_IN)
    if missing := [method for method in _METHODS if not callable(getattr(model, method, None))]:
        raise InputError(f"The model {name} lacks {', '.join(missing)}. See softnn.Model.")
    _models[name] = ModelSpec(model)


def register_evidence(name: str, source: type) -> None:
    """Let `model.evidence` and `load` build this subclass of `softnn.Evidence`."""
    _check_name(name, BUILT_IN_EVIDENCE)
    if not hasattr(source, "prepare") or inspect.isabstract(source):
        raise InputError(
            f"The source {name} must subclass softnn.Evidence, and have all its four methods."
        )
    _evidence[name] = source


def _check_name(name: str, taken: Mapping[str, Any]) -> None:
    if not isinstance(name, str) or name in taken or "/" in name:
        raise InputError(f"The name {name!r} cannot be used for a part of yours. Choose another.")


def model_specs() -> dict[str, ModelSpec]:
    installed = {e.name: ModelSpec(e.value) for e in entry_points(group=MODEL_ENTRY_POINTS)}
    return BUILT_IN | {n: spec for n, spec in (installed | _models).items() if n not in BUILT_IN}


def model_spec(name: str) -> ModelSpec:
    if not (isinstance(name, str) and name in BUILT_IN):
        check_choice("model", name, model_specs())
    return BUILT_IN.get(name) or model_specs()[name]


def evidence_class(name: str) -> Any:
    found = BUILT_IN_EVIDENCE.get(name) or _evidence.get(name)
    found = found or next(
        (e.value for e in entry_points(group=EVIDENCE_ENTRY_POINTS, name=name)), None
    )
    if found is None:
        raise InputError(
            f"There is no source of evidence named {name!r}. If it is your own, give --config-dir, "
            "or call softnn.register_evidence first."
        )
    return resolve_name(found) if isinstance(found, str) else found


@dataclass(frozen=True)
class ModelPlan:
    """A model with its options, checked but not built."""

    name: str
    spec: ModelSpec
    options: kinds.ModelOptions
    embedding: EmbeddingOptions
    given: Mapping[str, Any]

    @classmethod
    def of(
        cls,
        name: str,
        options: Mapping[str, Any] | None = None,
        embedding: str | None = None,
        embedding_options: Mapping[str, Any] | None = None,
    ) -> "ModelPlan":
        spec, options = model_spec(name), options or {}
        embedding = embedding or (*spec.embeddings, "corpus")[0]
        check_choice("embedding", embedding, EMBEDDING_OPTIONS)
        _check_names(
            f"embedding={embedding}", EMBEDDING_OPTIONS[embedding], embedding_options or {}
        )
        vectors = EMBEDDING_OPTIONS[embedding](**embedding_options or {})
        if spec.embeddings and embedding not in spec.embeddings:
            raise InputError(f"model={name} needs embedding={' or '.join(spec.embeddings)}.")
        if not spec.embeddings and vectors != CorpusOptions():
            raise InputError(
                f"model={name} uses no embedding. Leave it out, or choose model=cnn or linear."
            )
        _check_names(f"model={name}", spec.options or spec.load(), options)
        checked = spec.options(**options) if spec.options else kinds.ModelOptions()
        for source in set(checked.sources) - set(BUILT_IN_EVIDENCE):
            evidence_class(source)
        return cls(name, spec, checked, vectors, options)

    @property
    def ignores_labels(self) -> bool:
        """Such a model names its own topics."""
        return self.spec.labels == "ignored" or self.options.names_topics

    def build(self, device: "torch.device", seed: int | None) -> Model:
        if self.spec.options is None:
            return self.spec.load()(**self.given)
        return self.spec.load()(self.options, Runtime(device, seed, self.embedding))


def _check_names(what: str, kind: Any, given: Mapping[str, Any]) -> None:
    known = inspect.signature(kind).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for option in given:
            check_choice(f"An option of {what}", option, list(known))
