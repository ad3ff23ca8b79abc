"""Libraries that only some features need."""

from importlib.util import find_spec

from softnn.core.errors import InputError

_MODULES = {
    "pretrained": ("sentence_transformers",),
    "wordnet": ("nltk",),
    "cluster": ("distributed", "submitit"),
}


def require_extra(extra: str, feature: str) -> None:
    """Imports nothing, so it can refuse at once."""
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(
            f"{feature} needs the extra `{extra}`, which is not installed. "
            f'In a clone of softnn, run: pip install ".[{extra}]"'
        )
