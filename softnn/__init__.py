"""What a text is about, and in what proportions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from softnn.api.classifier import SoftClassifier, load
    from softnn.api.markemes import MarkemeVectorizer
    from softnn.clustering.batch import fuzzy_kmeans
    from softnn.clustering.estimator import FuzzyKMeans
    from softnn.core.errors import CheckpointError, InputError, SoftnnError
    from softnn.data.example import load_example
    from softnn.data.labels import Targets
    from softnn.embeddings.mining import mine_relations
    from softnn.evaluation.compare import compare, score
    from softnn.models.protocol import Model, Trial
    from softnn.models.registry import register_evidence, register_model
    from softnn.models.state import State
    from softnn.models.two_stage.evidence.source import Evidence, Scores
    from softnn.references.generate import generate_references
    from softnn.text.corpus import Corpus
    from softnn.topics.coherence import coherence, npmi
    from softnn.topics.discover import discover_topics
    from softnn.topics.index import ReferenceIndex
    from softnn.workflows.evaluate import EvaluateOptions, run_evaluation
    from softnn.workflows.options import DataOptions, ReportOptions, TopicOptions, TrainOptions
    from softnn.workflows.predict import PredictOptions, run_prediction
    from softnn.workflows.results import TrainingRun
    from softnn.workflows.train import run_training

__version__ = "0.2.0"

# Each name is imported on first use, so that `import softnn` loads neither torch nor pandas.
_HOMES = {
    "CheckpointError": "core.errors",
    "Corpus": "text.corpus",
    "DataOptions": "workflows.options",
    "EvaluateOptions": "workflows.evaluate",
    "Evidence": "models.two_stage.evidence.source",
    "FuzzyKMeans": "clustering.estimator",
    "InputError": "core.errors",
    "MarkemeVectorizer": "api.markemes",
    "Model": "models.protocol",
    "PredictOptions": "workflows.predict",
    "ReferenceIndex": "topics.index",
    "ReportOptions": "workflows.options",
    "Scores": "models.two_stage.evidence.source",
    "SoftClassifier": "api.classifier",
    "SoftnnError": "core.errors",
    "State": "models.state",
    "Targets": "data.labels",
    "TopicOptions": "workflows.options",
    "TrainOptions": "workflows.options",
    "TrainingRun": "workflows.results",
    "Trial": "models.protocol",
    "coherence": "topics.coherence",
    "compare": "evaluation.compare",
    "discover_topics": "topics.discover",
    "fuzzy_kmeans": "clustering.batch",
    "generate_references": "references.generate",
    "load": "api.classifier",
    "load_example": "data.example",
    "mine_relations": "embeddings.mining",
    "npmi": "topics.coherence",
    "register_evidence": "models.registry",
    "register_model": "models.registry",
    "run_evaluation": "workflows.evaluate",
    "run_prediction": "workflows.predict",
    "run_training": "workflows.train",
    "score": "evaluation.compare",
}
__all__ = [
    "CheckpointError",
    "Corpus",
    "DataOptions",
    "EvaluateOptions",
    "Evidence",
    "FuzzyKMeans",
    "InputError",
    "MarkemeVectorizer",
    "Model",
    "PredictOptions",
    "ReferenceIndex",
    "ReportOptions",
    "Scores",
    "SoftClassifier",
    "SoftnnError",
    "State",
    "Targets",
    "TopicOptions",
    "TrainOptions",
    "TrainingRun",
    "Trial",
    "coherence",
    "compare",
    "discover_topics",
    "fuzzy_kmeans",
    "generate_references",
    "load",
    "load_example",
    "mine_relations",
    "npmi",
    "register_evidence",
    "register_model",
    "run_evaluation",
    "run_prediction",
    "run_training",
    "score",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'softnn' has no attribute {name!r}")
    return getattr(import_module(f"softnn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
