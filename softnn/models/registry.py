"""The models by name. A checkpoint can name only these."""

from softnn.models.clusters.model import ClusterModel
from softnn.models.two_stage import TwoStageModel

MODELS: dict[str, type[TwoStageModel] | type[ClusterModel]] = {
    "cnn": TwoStageModel,
    "linear": TwoStageModel,
    "clusters": ClusterModel,
}
