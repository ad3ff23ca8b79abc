"""The study of "A Method to Generate Soft Reference Data for Topic Identification", repeated."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.decomposition import NMF, PCA
from sklearn.exceptions import ConvergenceWarning

from softnn.clustering.batch import fuzzy_kmeans
from softnn.core.arrays import Array, normalise_rows
from softnn.core.linalg import unit_length
from softnn.core.progress import listening, track
from softnn.data.labels import Targets, as_targets
from softnn.metrics.inference import paired_wilcoxon
from softnn.metrics.shares import in_matched_order, mean_absolute_error
from softnn.models.clusters.model import ClusterModel
from softnn.models.options import ClusterOptions
from softnn.models.protocol import Runtime
from softnn.references.generate import generate_references
from softnn.studies.options import SoftStudy
from softnn.text.content import ContentWords
from softnn.text.corpus import Corpus
from softnn.text.language import SavedLanguage, stop_words
from softnn.text.tfidf import document_counts, tfidf, with_values
from softnn.topics.methods import fit_topics, fold_in

_KEPT_PERCENTILE = 95
_SCREE_COMPONENTS = 10
_RECIPES = ("paper", "unit rows")


class Study(NamedTuple):
    errors: pd.DataFrame  # topics, corpus, method, error
    scree: pd.DataFrame  # topics, recipe, component, variance

    def summary(self) -> pd.DataFrame:
        errors = self.errors.groupby(["topics", "method"], sort=False)["error"]
        return errors.agg(["mean", "std"]).reset_index()

    def tests(self) -> pd.DataFrame:
        """Fuzzy against hard k-means, over the corpora. A negative effect favours fuzzy."""
        rows = []
        for topics, table in self.errors.groupby("topics", sort=False):
            errors = table.pivot(index="corpus", columns="method", values="error")
            for recipe in _RECIPES:
                fuzzy, hard = (
                    errors[f"{kind}k-means ({recipe})"].to_numpy() for kind in ("fuzzy ", "")
                )
                test = paired_wilcoxon(fuzzy, hard, np.arange(len(errors)))
                rows.append(
                    {
                        "topics": topics,
                        "recipe": recipe,
                        "fuzzy_wins": int((fuzzy < hard).sum()),
                        **test._asdict(),
                    }
                )
        return pd.DataFrame(rows)


def run_study(texts: list[str], targets: Targets, options: SoftStudy, seed: int) -> Study:
    """The error is the paper's: the mean absolute error of the proportions, after matching."""
    rng, errors, scree = np.random.default_rng(seed), [], []
    corpora, size, restarts = options.corpora, options.size, options.restarts
    language = SavedLanguage.of("en", stop_words("en"), "en", verbatim=True)  # whole posts
    for topics in options.topics:
        name, k = " + ".join(map(str, topics)), len(topics)
        mixed = generate_references(
            texts,
            targets,
            size=corpora * size,
            kind="paper",
            topics=topics,
            language=language,
            random_state=seed,
        )
        truths, spaces = as_targets(mixed).shares.reshape(corpora, size, k), []
        found: list[dict[str, Array]] = []
        for number in track(range(corpora), f"Corpora of {name}", corpora):
            corpus = Corpus.from_texts(mixed["text"][number * size : (number + 1) * size], language)
            counts = ContentWords.of(corpus, "porter").counts(corpus.doc_token_offsets)
            weights = _paper_weights(counts)
            spaces.append([_components(rows, seed) for rows in (weights, unit_length(weights))])
            found.append(_other_methods(corpus, counts, k, rng))

        for recipe, own in zip(_RECIPES, zip(*spaces, strict=True), strict=True):
            batch = np.stack([points[:, :k] for points, _ in own])
            for kind, hard in (("", True), ("fuzzy ", False)):
                result = fuzzy_kmeans(batch, k, m=2, n_init=restarts, hard=hard, random_state=rng)
                for methods, memberships in zip(found, result.memberships, strict=True):
                    methods[f"{kind}k-means ({recipe})"] = memberships
            variances = np.mean([variance for _, variance in own], axis=0)
            scree += [(name, recipe, *pair) for pair in enumerate(variances, 1)]
        errors += [
            (name, number + 1, method, mean_absolute_error(*in_matched_order(truth, shares)).mean())
            for number, (truth, methods) in enumerate(zip(truths, found, strict=True))
            for method, shares in methods.items()
        ]
    return Study(
        pd.DataFrame(errors, columns=["topics", "corpus", "method", "error"]),
        pd.DataFrame(scree, columns=["topics", "recipe", "component", "variance"]),
    )


def _paper_weights(counts: sparse.csr_array) -> Array:
    """The paper's tf-idf, for the terms whose total is above the 95th percentile."""
    idf = np.log(counts.shape[0] / (1 + document_counts(counts)))
    lengths = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    weights = with_values(counts, counts.data / lengths * idf[counts.indices])
    totals = weights.sum(axis=0)
    return weights[:, totals >= np.percentile(totals, _KEPT_PERCENTILE)].toarray()


def _components(rows: Array, seed: int) -> tuple[Array, Array]:
    pca = PCA(min(_SCREE_COMPONENTS, *rows.shape), random_state=seed)
    points, variances = pca.fit_transform(rows), pca.explained_variance_ratio_
    return points, np.pad(variances, (0, _SCREE_COMPONENTS - len(variances)))


def _other_methods(
    corpus: Corpus, counts: sparse.csr_array, k: int, rng: np.random.Generator
) -> dict[str, Array]:
    seed, even = int(rng.integers(1 << 31)), np.full((len(corpus), k), 1 / k)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        factors = NMF(k, init="nndsvda", random_state=seed).fit_transform(tfidf(counts))
    model = ClusterModel(ClusterOptions(k), Runtime(torch.device("cpu"), seed))
    with listening(lambda *_: None):
        model.fit(corpus, None)
    found = {
        "even guess": even,
        "NMF": normalise_rows(factors),
        "LDA": fold_in(counts, fit_topics("lda", counts, np.ones(len(corpus)), k, rng)),
        "model=clusters": corpus.document_shares(model.sentence_shares(corpus)),
    }
    return {
        name: np.where(shares.any(axis=1, keepdims=True), shares, even)
        for name, shares in found.items()
    }
