"""Every tuned number of `model=descriptions`, but for its stages. A checkpoint keeps them."""

from dataclasses import dataclass

from softnn.core.settings import Settings, fraction


@dataclass(frozen=True)
class GuessSettings(Settings):
    """For texts that have one topic each."""

    by_whole: float = 0.3  # these four weigh the ways to match a text
    by_opening: float = 0.7
    by_sentences: float = 0.7
    by_words: float = 0.5
    sentence_sharpness: float = 12.0
    least_spread: float = 0.02  # scores that differ by less are not scaled up
    least_per_class: int = 8  # texts; fewer show no structure to learn from
    neighbours: int = 12
    class_per_neighbour: int = 3  # texts of an average class, at least
    from_neighbours: float = fraction(0.65)
    hops: int = 3
    rounds: int = 4
    first_sharpness: float = 1.5
    balance: float = 0.2
    sureness_power: int = 3
    match_weight: float = 1.6  # these three are of a round's scores
    cluster_weight: float = 2.0
    prior_weight: float = 0.8
    surer_part: float = fraction(0.9)  # of each class's guesses is trained on
    sure_enough: float = fraction(0.9)
    temper: float = 0.45  # the guesses are surer than they should be
    trust_in_labels: float = 6.0
    intercept: float = 0.3
    steps: int = 60
    corrected_temperature: float = 0.7
    doubt: float = fraction(0.02)  # of the shares is spread evenly, where no labels calibrate


@dataclass(frozen=True)
class GateSettings(Settings):
    """Whether texts have one topic each."""

    least_texts: int = 10
    several_sentences: float = fraction(0.5)  # of the texts must have them, to be mixed
    agreement: float = fraction(0.15)  # the correlation of two sentences of a one-topic text
    above_usual: float = 1.25  # times that along any direction
    clear_agreement: float = fraction(0.5)  # is enough, whatever the usual one
    least_labelled: int = 200  # texts, to show the labels' directions as well as names do
    labelled_agreement: float = fraction(0.3)  # directions from whole texts need higher bars
    labelled_above_usual: float = 2.0


@dataclass(frozen=True)
class MatchSettings(Settings):
    """For matching each sentence."""

    words: int = 2500  # the commonest
    description_weight: float = 0.7  # of all a label's descriptions, beside its name
    claim_sharpness: float = 12.0
    unclaimed: float = 5.0  # the score of a word that goes with no label
    word_sharpness: float = 6.0
    word_floor: float = 5.0
    rough_by_words: float = 1.67
    rough_by_name: float = 15.0
    prior_smoothing: float = 0.1
    by_name: float = 6.0  # these three are for a name of one word
    by_examples: float = 11.0
    by_prior: float = 1.3
    by_phrase: float = 36.0
    same_word: float = fraction(0.8)  # the cosine of a word with a name that it stands for
    loose_word: float = fraction(0.55)  # and with one that it only resembles
    least_use: float = 0.005  # of the sentences
    subject_frequency: float = 0.02  # of the log count, beside the cosine with the mean sentence
    subject_cosine: float = fraction(0.85)
    leftover_cosine: float = fraction(0.8)
    general: float = 1.3  # times log(labels): the score of a label that takes what no other does
    most_other: float = fraction(0.06)  # of the sentences
    doubt: float = fraction(0.04)
    mention_bias: float = 0.5  # from the logit of a sentence's share to that of a mention


@dataclass(frozen=True)
class CorrectionSettings(Settings):
    """For what true labels change in the matching."""

    learning_rate: float = 0.15
    weight_decay: float = 0.0  # the ridge does its work
    steps: int = 80
    ridge: float = 0.25
    mention_ridge: float = 1.0
    inside_weight: float = 2.0  # of the loss that each sentence has one of its text's codes
    list_part: float = fraction(0.33)  # if more of the labels are lists, one label is a list too
    on_topic_sentences: float = 5.0  # taken as seen, before any highlight
    most_sentences: int = 30_000
    least_for_stages: int = 30  # texts with highlights or codes
    even_with_stages: float = 10.0  # with so many, the two stages weigh as much as the matching


@dataclass(frozen=True)
class DescriptionSettings(Settings):
    most_unlabelled: int = 20_000  # texts; a larger corpus is learned from a sample
    gate: GateSettings = GateSettings()
    guess: GuessSettings = GuessSettings()
    match: MatchSettings = MatchSettings()
    correction: CorrectionSettings = CorrectionSettings()
