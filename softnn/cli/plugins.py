"""`--config-dir`: a folder of the user's own configs, which may name models of their own."""

import pkgutil
import sys
from pathlib import Path

from softnn.core.errors import InputError


def register_models(folder: Path | None) -> None:
    """Each `model/*.yaml` with a `_target_`. Its module may lie in that folder or this one."""
    for path in sorted(folder.glob("model/*.yaml")) if folder else ():
        from softnn.data.documents import read_mapping
        from softnn.models.registry import register_model

        config = read_mapping(path, "name: mine")
        if "_target_" not in config:
            continue
        if "name" not in config:
            raise InputError(f"{path} has a _target_ but no name. Add the line: name: {path.stem}")
        sys.path += [place for place in (str(folder), str(Path.cwd())) if place not in sys.path]
        try:
            model = pkgutil.resolve_name(str(config["_target_"]))
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"The _target_ of {path} cannot be imported ({error}). Write it as module.Class, "
                "and install that module or put it in the config folder."
            ) from None
        register_model(config["name"], model)
