"""What a text is about, and in what proportions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from softnn.api.classifier import SoftClassifier as SoftClassifier
    from softnn.api.classifier import load as load
    from softnn.api.markemes import MarkemeVectorizer as MarkemeVectorizer
    from softnn.clustering.batch import fuzzy_kmeans as fuzzy_kmeans
    from softnn.clustering.estimator import FuzzyKMeans as FuzzyKMeans
    from softnn.core.errors import CheckpointError as CheckpointError
    from softnn.core.errors import InputError as InputError
    from softnn.core.errors import SoftnnError as SoftnnError
    from softnn.data.example import load_example as load_example
    from softnn.data.labels import Targets as Targets
    from softnn.embeddings.mining import mine_relations as mine_relations
    from softnn.evaluation.compare import compare as compare
    from softnn.evaluation.compare import score as score
    from softnn.models.protocol import Model as Model
    from softnn.models.protocol import Trial as Trial
    from softnn.models.registry import register_evidence as register_evidence
    from softnn.models.registry import register_model as register_model
    from softnn.models.state import State as State
    from softnn.models.two_stage.evidence.source import Evidence as Evidence
    from softnn.models.two_stage.evidence.source import Scores as Scores
    from softnn.references.generate import generate_references as generate_references
    from softnn.text.corpus import Corpus as Corpus
    from softnn.topics.coherence import coherence as coherence
    from softnn.topics.coherence import npmi as npmi
    from softnn.topics.discover import discover_topics as discover_topics
    from softnn.topics.index import ReferenceIndex as ReferenceIndex
    from softnn.workflows.evaluate import EvaluateOptions as EvaluateOptions
    from softnn.workflows.evaluate import run_evaluation as run_evaluation
    from softnn.workflows.options import DataOptions as DataOptions
    from softnn.workflows.options import ReportOptions as ReportOptions
    from softnn.workflows.options import TopicOptions as TopicOptions
    from softnn.workflows.options import TrainOptions as TrainOptions
    from softnn.workflows.predict import PredictOptions as PredictOptions
    from softnn.workflows.predict import run_prediction as run_prediction
    from softnn.workflows.results import TrainingRun as TrainingRun
    from softnn.workflows.train import run_training as run_training

__version__ = "0.4.0"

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
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'softnn' has no attribute {name!r}")
    return getattr(import_module(f"softnn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
