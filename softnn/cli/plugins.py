"""`--config-dir`: a folder of the user's own configs, which may bring models and evidence."""

import pkgutil
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from softnn.core.errors import InputError


def load_plugins(folder: Path | None) -> None:
    if folder:
        sys.path += [place for place in (str(folder), str(Path.cwd())) if place not in sys.path]
        for path in sorted(folder.glob("evidence/[!.]*.py")):
            _import_evidence(path)
        _register_models(folder)


def _import_evidence(path: Path) -> None:
    """Under a name of its own, so that a file such as `random.py` hides no library."""
    spec = spec_from_file_location(f"softnn_evidence_{path.stem}", path)
    assert spec and spec.loader
    sys.modules[spec.name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(
            f"{path} cannot be imported ({type(error).__name__}: {error}). "
            "Mend it, or move it out of that folder."
        ) from None


def _register_models(folder: Path) -> None:
    """Each `model/*.yaml` with a `_target_`. Its module may lie in that folder or this one."""
    for path in sorted(folder.glob("model/*.yaml")):
        from softnn.data.documents import read_mapping
        from softnn.models.registry import register_model

        config = read_mapping(path, "name: mine")
        if "_target_" not in config:
            continue
        if "name" not in config:
            raise InputError(f"{path} has a _target_ but no name. Add the line: name: {path.stem}")
        try:
            model = pkgutil.resolve_name(str(config["_target_"]))
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"The _target_ of {path} cannot be imported ({error}). Write it as module.Class, "
                "and install that module or put it in the config folder."
            ) from None
        register_model(config["name"], model)
