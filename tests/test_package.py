import dataclasses
import inspect
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import softnn
from softnn.cli.config import compose_config, leaves, options_of
from softnn.data.dataset import Columns
from softnn.embeddings.options import EMBEDDING_OPTIONS
from softnn.models.registry import BUILT_IN

ROOT = Path(__file__).parents[1]
COMMANDS = ("train", "predict", "evaluate", "generate")


def defaults(function):
    return {
        name: parameter.default
        for name, parameter in inspect.signature(function).parameters.items()
    }


def test_conf_agrees_with_the_defaults_in_python():
    for group, key, options in (
        ("model", "name", {name: spec.options for name, spec in BUILT_IN.items()}),
        ("embedding", "kind", EMBEDDING_OPTIONS),
    ):
        for name, kind in options.items():
            found = compose_config("train", [f"{group}={name}"])[group]
            assert found[key] == name
            assert set(options_of(found, key)) >= set(vars(kind())) - {"trainer"}
            assert dataclasses.asdict(kind(**options_of(found, key))) == dataclasses.asdict(kind())
    train, model = compose_config("train", []), defaults(softnn.SoftClassifier)
    assert (train["model"]["name"], train["seed"]) == (model["model"], model["random_state"])
    assert (train["device"], train["data"]["language"]) == (model["device"], model["language"])
    assert dataclasses.asdict(Columns()).items() <= train["data"].items()
    topics = defaults(softnn.discover_topics) | defaults(softnn.npmi)
    assert train["topics"]["name"] == topics["method"]
    assert all(train["topics"][key] == topics[key] for key in ("n_topics", "window", "min_words"))
    generate, function = compose_config("generate", []), defaults(softnn.generate_references)
    assert all(
        generate[key] == function[key]
        for key in ("size", "kind", "max_topics", "concentration", "truth", "sets")
    )


@pytest.mark.parametrize(
    "code, absent",
    [
        ("import softnn", ["torch", "pandas", "numpy"]),
        ("import softnn; softnn.compare(['a', 'b'], {'mine': ['a', 'a']})", ["torch"]),
        ("import softnn.train as train; train.main(['--help'])", ["torch", "pandas", "hydra"]),
        ("import softnn.train as train; train.main(['data.text=nope'])", ["torch", "sklearn"]),
    ],
)
def test_heavy_imports_wait(code, absent):
    check = f"{code}; import sys; sys.exit(any(name in sys.modules for name in {absent}))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True).returncode == 0


def test_every_public_name_loads():
    renamed = [name for name in softnn.__all__ if getattr(softnn, name).__name__ != name]
    assert renamed == ["Trial"]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_opens_with_examples_and_the_manual_lists_every_option(command, name):
    usage = command(f"{name} --help")
    assert usage == import_module(f"softnn.{name}").__doc__ + "\n"
    assert usage.index("Examples:") < usage.index("Options:")
    manual = (ROOT / "docs" / "commands.md").read_text()
    keys = [re.sub(r"\.(name|kind)$", "", key) for key in leaves(compose_config(name, []))]
    assert [key for key in keys if f"`{key}`" not in manual] == []
