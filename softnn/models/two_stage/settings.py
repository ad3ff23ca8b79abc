"""Every tuned number of the two-stage model. A checkpoint keeps them.

`conf/trainer/` lists those worth sweeping, and `scripts/benchmark tuning` measures them.
"""

from dataclasses import dataclass

from softnn.core.settings import Settings, fraction


@dataclass(frozen=True)
class LinearSettings(Settings):
    svm_cost: float = 0.5
    svm_epochs: int = 6
    pair_weight: float = 0.6  # of a pair of stems, beside a stem
    bayes_smoothing: float = 0.01
    broad_smoothing: float = 0.1  # of the complement and the pieces, which have more counts
    focus_smoothing: float = 0.05


@dataclass(frozen=True)
class CnnSettings(Settings):
    learning_rate: float = 0.025
    weight_decay: float = 0.1
    batch_size: int | str = "auto"  # sentences
    epochs: int | str = "auto"
    dropout: float = fraction(0.2)
    word_dropout: float = fraction(0.2)
    filters: int = 128  # of each width
    widths: tuple[int, ...] = (3,)  # words
    length_power: float = 0.5  # a text of n sentences gives n to this power in an epoch

    def schedule(self, n_sentences: float) -> tuple[int, int, int]:
        """The epochs, the steps of each, and the batch size."""
        size = self.or_auto(self.batch_size, min(max(int(n_sentences) // 12, 16), 256))
        n_steps = max(round(n_sentences / size), 1)
        if self.epochs == "auto":  # an epoch of a large corpus is a sample
            n_steps = min(n_steps, 70)
        return self.or_auto(self.epochs, 5), n_steps, size


@dataclass(frozen=True)
class TeacherSettings(Settings):
    """Of teaching the CNN from the whole encoder, with distilled vectors."""

    learning_rate: float = 0.02
    weight_decay: float = 0.1
    batch_size: int = 128  # sentences
    epochs: int = 8
    sentences: int | str = "auto"  # for the encoder to read
    dimensions: int = 64  # that each stem learns

    def n_sentences(self, n_in_corpus: int) -> int:
        return self.or_auto(self.sentences, min(4 * n_in_corpus, 10_000))


@dataclass(frozen=True)
class EncoderSettings(Settings):
    """Of the heads on sentence vectors. The encoder itself stays as it is."""

    learning_rate: float = 0.01
    weight_decay: float = 0.3
    batch_size: int = 128  # sentences
    steps: int | str = "auto"
    dropout: float = fraction(0.4)
    width: int = 256
    noise: float = 1.0  # of a vector's length
    length_power: float = 0.4  # a text of n sentences weighs n to this power
    document_weight: float = 0.5  # of the text's own vector
    shrinkage: float = 3.0  # of the discriminant's covariance, for each dimension per text
    least_shrinkage: float = 0.09

    def n_steps(self, n_texts: int) -> int:
        return self.or_auto(self.steps, min(max(int(18 * n_texts**0.5), 60), 2500))


@dataclass(frozen=True)
class BlendSettings(Settings):
    ridge: float = 20.0  # in sentences: how strongly the weights keep to an even blend
    prior_weight: float = 0.3
    balance: float = 0.7  # 0 weighs all sentences alike, and 1 all classes


@dataclass(frozen=True)
class MixtureSettings(Settings):
    most: int = 12_000
    per_text: int = 15
    rambling: float = fraction(0.05)  # have any number of topics
    rambling_if_short: float = fraction(0.75)  # where the rows show nothing of how texts run
    long: float = fraction(0.05)  # or the network would learn that a long text has one topic
    clauses: float = fraction(0.04)


@dataclass(frozen=True)
class ContextSettings(Settings):
    learning_rate: float = 0.015
    weight_decay: float = 0.15
    batch_size: int = 600  # sentences
    steps: int | str = "auto"
    width: int = 16
    gate_width: int = 12
    rounds: int = 2
    real_part: float = fraction(0.3)  # of the windows that are trained on; the rest are mixtures
    sentence_loss: float = 0.02  # cross-entropy, beside the share error
    sharpness: float = 1.5  # the share error is lowest near the median, sharper than the mean
    # Trained on single sentences, the network has only guessed how real texts run. So this part
    # of a sentence's shares stays with its own evidence; more with an encoder, which says more.
    own_part_if_short: float = 0.4
    own_part_if_pretrained: float = 0.7

    def n_steps(self, n_texts: int, is_short: bool) -> int:
        """More would learn a small corpus by heart. Single sentences have little to teach it."""
        most = 120 if is_short else 900
        return self.or_auto(self.steps, min(n_texts // 2, 50 + n_texts // 4, most))


@dataclass(frozen=True)
class NoisyOrSettings(Settings):
    learning_rate: float = 0.3
    weight_decay: float = 0.0  # the ridge does its work
    steps: int = 40  # at least; a large corpus gets `epochs`
    epochs: int = 8
    ridge: float = 0.1
    ridge_with_vectors: float = 0.15
    against: float = 15.0  # times more ridge, where a term speaks against a label
    telling: float = 0.7  # how far terms that go with some label are freed from the ridge
    pair_weight: float = 0.3  # these five are beside a weight of 1 for stems
    piece_weight: float = 0.7
    position_weight: float = 0.5
    length_weight: float = 0.3
    lsa_weight: float = 0.4
    lsa_dimensions: int = 48
    name_words: float = 3.5  # added to the logit, by the cosine with the label's name
    name_vector: float = 4.0


@dataclass(frozen=True)
class CodeSettings(Settings):
    ridge: float = 5.0
    sharpness: float = 1.7
    balance: float = 0.35  # keeps the sharpening from favouring the commonest label
    on_topic_rate: float = 2.0  # one sentence explains a code, so the rates run low


@dataclass(frozen=True)
class SentenceSettings(Settings):
    """Of the evidence that learns from highlighted sentences."""

    svm_cost: float = 0.5
    svm_epochs: int = 4
    pair_weight: float = 0.6  # and of marks, beside a stem
    neighbour_weight: float = 0.4
    focus_smoothing: float = 0.1
    bayes_smoothing: float = 0.4  # toward the prior
    trigger_rounds: int = 12
    trigger_smoothing: float = 15.0  # sentences


@dataclass(frozen=True)
class SequenceSettings(Settings):
    learning_rate: float = 0.01
    weight_decay: float = 0.0  # the ridges do its work
    batch_size: int = 512  # sentences
    steps: int | str = "auto"
    width: int = 24
    candidates: int = 10  # the likeliest classes of a sentence, which the network revises
    linked: int = 32  # the commonest classes, which may follow and precede every other
    nearness: float = fraction(0.7)  # the weight of each further sentence
    # In sentences. All pull toward the blend, so that few texts get little context.
    ridge: float = 10.0
    link_ridge: float = 60.0
    class_ridge: float = 100.0
    blend_ridge: float = 2.5
    share_loss: float = 2.0  # beside the loss of which labels a sentence has
    median_sharpness: float = 1.1
    mean_sharpness: float = 1.6
    trust_in_median: float = fraction(0.9)

    def n_steps(self, n_sentences: int) -> int:
        return self.or_auto(self.steps, min(max(n_sentences // 40, 400), 1000))


@dataclass(frozen=True)
class TrainerSettings(Settings):
    cnn: CnnSettings = CnnSettings()
    teacher: TeacherSettings = TeacherSettings()
    context: ContextSettings = ContextSettings()
    encoder: EncoderSettings = EncoderSettings()
    linear: LinearSettings = LinearSettings()
    blend: BlendSettings = BlendSettings()
    mixtures: MixtureSettings = MixtureSettings()
    noisy_or: NoisyOrSettings = NoisyOrSettings()
    codes: CodeSettings = CodeSettings()
    sentences: SentenceSettings = SentenceSettings()
    sequence: SequenceSettings = SequenceSettings()
