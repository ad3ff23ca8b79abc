"""`generate`: soft references from a labelled table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from softnn.core.errors import check_seed
from softnn.core.progress import announce
from softnn.data.labels import share_columns
from softnn.data.write import write_table
from softnn.references.generate import check_reference_options, generate_references
from softnn.workflows.options import DataOptions, RunOptions
from softnn.workflows.output import output_file
from softnn.workflows.reading import how_read, read_dataset
from softnn.workflows.results import Saved


@dataclass(frozen=True)
class GenerateOptions(RunOptions):
    data: DataOptions = DataOptions()  # noqa: RUF009
    labels: str | Sequence[Any] | None = None
    size: int = 1000
    kind: str = "sentences"
    max_topics: int = 3
    concentration: float = 2.0
    truth: str = "auto"
    sets: int | str = "auto"
    seed: int = 0

    @property
    def mixing(self) -> dict[str, Any]:
        names = "size", "kind", "max_topics", "concentration", "truth", "sets"
        return {name: getattr(self, name) for name in names}

    def check(self) -> None:
        super().check()
        check_reference_options(**self.mixing)
        check_seed(self.seed)


@dataclass(frozen=True, repr=False)
class Generated(Saved):
    notes: list[str]


def generate(options: GenerateOptions) -> Generated:
    data, labels = options.data, options.labels
    with output_file(options.out, options.overwrite, data.files(), "references.csv") as out:
        dataset = read_dataset(data)
        texts, targets = dataset.texts(), dataset.required_targets("").with_unmarked(data.unmarked)
        notes = how_read(dataset, targets)
        if data.split:
            targets = targets.only(dataset.is_test(data.split))
        announce("Mixing")
        references = generate_references(
            texts,
            targets,
            topics=labels.split(",") if isinstance(labels, str) else labels,
            language=data.language,
            random_state=options.seed,
            **options.mixing,
        )
        announce("Writing")
        write_table(references, out.scratch)
        out.publish()
    made = f"{len(references):,} references over {len(share_columns(references.columns))} topics."
    return Generated(out.path, out.notes, [*notes, made])
