"""Results as small tables of text, for a terminal or a page."""

import pandas as pd

from softnn.data.labels import label_of, share_columns

_TITLES = {"real": "whole texts", "sentences": "mixed sentences", "passages": "mixed passages"}


def _with_interval(scores: pd.DataFrame, metric: str) -> pd.Series:
    margins = (scores[f"{metric}_high"] - scores[f"{metric}_low"]) / 2
    return scores[metric].map("{:.3f}".format) + margins.map(" ±{:.3f}".format)


def score_table(scores: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Share error on each kind of document, and accuracy on the real ones."""
    columns = {
        _TITLES[kind]: _with_interval(table, "share_error") for kind, table in scores.items()
    }
    columns["accuracy"] = _with_interval(scores["real"], "accuracy")
    return pd.concat(columns, axis=1).fillna("").rename_axis("share error").reset_index()


def significance_table(scores: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = [
        (_TITLES[kind], model, f"{row.p_value:.2g}", f"{row.effect_size:+.2f}", int(row.n_groups))
        for kind, table in scores.items()
        for model, row in table.dropna(subset="p_value").iterrows()
    ]
    return pd.DataFrame(
        rows, columns=["scored on", "model", "p", "effect size", "independent groups"]
    )


def topic_totals(answers: pd.DataFrame) -> pd.DataFrame:
    """Each topic's mean share over the texts that got an answer, the largest first."""
    shares = answers.loc[answers["status"] == "ok", share_columns(answers.columns)].mean().fillna(0)
    names = list(map(label_of, shares.index))
    table = pd.DataFrame({"topic": names, "share": shares.to_numpy()})
    return table.sort_values("share", ascending=False, kind="stable")


def status_line(answers: pd.DataFrame) -> str:
    words = {
        "ok": "answered",
        "uncertain": "uncertain",
        "no_topic": "about nothing",
        "no_text": "with no text",
    }
    counts = answers["status"].value_counts()
    parts = [f"{counts[status]:,} {word}" for status, word in words.items() if status in counts]
    return f"{len(answers):,} rows: {', '.join(parts)}."


def coherence_line(quality: dict[str, float], reference: str) -> str:
    return (
        f"{quality['n_topics']:,} sub-topics. NPMI against {reference}: {quality['npmi']:.3f}, or "
        f"{quality['npmi_strict']:.3f} with unseen pairs at -1. "
        f"Diversity {quality['diversity']:.2f}, coverage {quality['coverage']:.2f}."
    )
