"""Libraries that only some features need, and that load late."""

import random
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from softnn.core.errors import InputError

_MODULES = {
    "pretrained": ("sentence_transformers",),
    "wordnet": ("nltk",),
    "cluster": ("distributed", "submitit"),
    "optuna": ("optuna",),
    "mlflow": ("mlflow", "sqlalchemy", "alembic"),
}


def require_extra(extra: str, feature: str) -> None:
    """Imports nothing, so it can refuse at once."""
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(
            f"{feature} needs the extra `{extra}`, which is not installed. "
            f'In a clone of softnn, run: pip install ".[{extra}]"'
        )


def load_library(name: str) -> ModuleType:
    """Some draw on Python's random numbers as they load, which would upset the caller's seed."""
    if name in sys.modules:
        return import_module(name)
    state = random.getstate()
    module = import_module(name)
    random.setstate(state)
    return module
