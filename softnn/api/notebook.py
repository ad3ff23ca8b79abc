"""How `explain` shows in a notebook."""

import pandas as pd


class Explanation(pd.DataFrame):
    """A plain table but for its display. What is derived from it is a DataFrame again."""

    def _repr_html_(self) -> str | None:
        from softnn.report.explanation import explanation_html

        return explanation_html(self) if {"text", "topics"} <= {*self} else super()._repr_html_()
