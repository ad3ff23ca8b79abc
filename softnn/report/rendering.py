"""Templates, and the filters that they share."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from softnn.report.figures import Figure, Link, percent

# Okabe and Ito's colours, which people with any common colour blindness tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bb1e", "#333333")
# Each uses only those before it. They are modules for the linter, and one script in the page.
_SCRIPTS = (
    "dom", "data", "address", "search", "select", "csv", "corrections", "text", "list", "controls",
    "tables", "main",
)  # fmt: skip
_MODULE_SYNTAX = re.compile(r"^(?:import [^;]*;\n|export )", re.MULTILINE)


@pass_context
def _shown(context: Context, value: object) -> object:
    """Every value passes through the page's `wording`, so that no template can forget to mask."""
    if isinstance(value, Figure):
        return _linked(context, escape(value), value.query, "figure")
    if isinstance(value, Link):
        return _linked(context, breakable(context, value.text), value.query, "name")
    return value if isinstance(value, Markup) else context.get("wording", str)(value)


def _linked(context: Context, text: Markup, query: str | None, kind: str) -> Markup:
    if query is None or not context.get("has_list"):
        return text
    return Markup('<a class="{}" href="#texts?{}">{}</a>').format(kind, query, text)


@pass_context
def breakable(context: Context, name: object) -> Markup:
    """A long_name_like_this may break at its underscores."""
    if isinstance(shown := _shown(context, name), Markup):
        return shown
    return escape(shown).replace("_", Markup("_<wbr>"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("softnn.report"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "shown": _shown,
        "breakable": breakable,
        "percent": percent,
        "count": "{:,.0f}".format,
    }
    environment.tests["figure"] = lambda value: isinstance(value, Figure)
    return environment


@cache
def _script() -> str:
    folder = Path(__file__).with_name("scripts")
    modules = ((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return '"use strict";\n' + _MODULE_SYNTAX.sub("", "\n".join(modules))


def render(template: str, **values: Any) -> str:
    """The page may run its own script and no other, and may load nothing."""
    digest = base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()
    return (
        _environment()
        .get_template(template)
        .render(script=Markup(_script()), script_hash=Markup(digest), colours=COLOURS, **values)
    )
