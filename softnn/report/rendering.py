"""Templates, and the filters that they share."""

import base64
import hashlib
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

# Okabe and Ito's colours, which people with any common colour blindness tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bb1e", "#333333")


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


@pass_context
def _shown(context: Context, value: object) -> object:
    """Every value passes through the page's `wording`, so that no template can forget to mask."""
    return value if isinstance(value, Markup) else context.get("wording", str)(value)


@pass_context
def breakable(context: Context, name: object) -> Markup:
    """A long_name_like_this may break at its underscores."""
    return escape(_shown(context, name)).replace("_", Markup("_<wbr>"))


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
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def render(template: str, **values: Any) -> str:
    """The page may run its own script and no other, and may load nothing."""
    environment = _environment()
    assert environment.loader
    script = environment.loader.get_source(environment, "documents.js")[0]
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template(template).render(
        script=script, script_hash=Markup(digest), colours=COLOURS, **values
    )
