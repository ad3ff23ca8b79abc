"""Every tuned number of the cluster model. A checkpoint keeps them."""

from dataclasses import dataclass

from softnn.core.settings import Settings


@dataclass(frozen=True)
class ClusterSettings(Settings):
    least_docs: int = 3  # that a term must stand in, where there are enough such terms
    enough_terms: int = 50
    idf_power: float = 0.5
    smoothing: float = 0.3  # added to a term's mass in each topic
    emission_power: float = 1.2
    long_sentence: int = 30  # terms; evidence grows ever more slowly past this
    prior_power: float = 0.3  # a full prior would let the largest topic swallow the rest
    naming_smoothing: float = 0.01
    sharpness: float = 1.5  # the share error is lowest near the median, which is sharper

    meaning_weight: float = 4.0  # of the cosine with a topic's centre, beside its terms

    meaning_spread: float = 0.5  # of the sentence vectors in the space, beside the terms'
    dimensions: int = 60
    copy_power: float = 0.4  # of a sentence's copy weight, in learning the space
    own_persistence: float = 0.4  # what an axis gains by its variance alone
    counting_dominance: float = 1.4  # of the strong axes, in choosing the number of topics
    counting_divisor: float = 3.0  # that number is at most √sentences ÷ this
    least_automatic: int = 3  # every measure favours two halves, which tell a reader little
    first_stickiness: float = 0.5
    restarts: int = 4
    first_rounds: int = 6  # of EM, for each view
    final_rounds: int = 20

    @staticmethod
    def views(k: int) -> list[tuple[int, float, float]]:
        """Dimensions, how far the strong axes dominate, and how much neighbours blend in."""
        return [
            (max(k - 1, 2), 0.5, 0.4),
            (k, 0, 0),
            (k + 1, 0, 0.2),
            (k + 2, 0.5, 1),
            (k + 4, 0.5, 0.4),
            (k + 4, 0, 0.6),
            (2 * k, 0.25, 0),
            (2 * k + 4, 0.5, 0.4),
        ]
