"""Scoring parts on a Dask cluster. The workers read and write the files where they are."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from softnn.api.classifier import load
from softnn.core.cache import digest, stamp
from softnn.core.errors import InputError, SoftnnError
from softnn.core.progress import announce
from softnn.workflows.answering import Adaptation
from softnn.workflows.parts import Part

_SECONDS_TO_CONNECT = 10


class _Model(WorkerPlugin):
    """Dask sends this once to each worker, also to one that joins or restarts later."""

    def __init__(self, checkpoint: Path, device: str, adaptation: Adaptation) -> None:
        files = (path for path in checkpoint.rglob("*") if path.is_file())
        self.files = {str(path.relative_to(checkpoint)): path.read_bytes() for path in files}
        self.device, self.adaptation = device, adaptation

    def model(self) -> Any:
        if "loaded" not in vars(self):
            with TemporaryDirectory(dir=get_worker().local_directory) as folder:
                for name, content in self.files.items():
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_bytes(content)
                self.loaded = self.adaptation.applied(load(folder, device=self.device))
        return self.loaded


def _score(part: Part, plugin: str) -> None:
    if not (part.source.path.exists() and part.path.parent.exists()):
        raise InputError(
            f"A worker cannot see {part.source.path} or {part.path.parent.parent}. Put the input "
            "and the output on a file system that all machines share, under the same paths."
        )
    model: Any = get_worker().plugins[plugin]
    part.score(model.model())


def score_on_cluster(
    address: str, checkpoint: Path, device: str, adaptation: Adaptation, parts: list[Part]
) -> None:
    """Dask gives the part of a worker that dies to another."""
    announce("Connecting")
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({str(error)[:80]}). Start one, or leave out "
            "cluster.address to predict on this machine."
        ) from None
    with client:
        name = f"softnn-{digest(stamp(checkpoint), client.id)}"
        client.register_plugin(_Model(checkpoint, device, adaptation), name=name)
        futures: list[Any] = []
        try:
            for part in sorted(parts, key=lambda part: -part.source.path.stat().st_size):
                part.path.parent.mkdir(parents=True, exist_ok=True)
                futures.append(
                    client.submit(_score, part, name, pure=False, priority=-len(futures))
                )
            for done, future in enumerate(as_completed(futures, loop=client.loop), 1):
                future.result()
                announce("Predicting on the cluster", done, len(futures))
        except KilledWorker:
            raise SoftnnError(
                "Workers died again and again on one file, most likely for lack of memory. Give "
                "them more, and run the same command: it carries on from the finished files."
            ) from None
        finally:
            client.cancel(futures)
            client.unregister_worker_plugin(name)
