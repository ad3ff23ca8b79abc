"""Print the installed versions as pip constraints. `make lock` writes them to requirements.lock."""

from importlib.metadata import distributions

_UNPINNED = ("softnn", "pip", "nvidia", "cuda", "triton")  # torch pins its own GPU libraries

print("# The versions that softnn is tested with. `make lock` writes this file.")
pins = {found.name.lower().replace("_", "-"): found.version for found in distributions()}
for name, version in sorted(pins.items()):
    if not name.startswith(_UNPINNED):
        print(f"{name}=={version.partition('+')[0]}")
