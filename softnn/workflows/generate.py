"""`generate`: soft references from a labelled table."""

from pathlib import Path
from typing import Any

from softnn.cli.config import Config
from softnn.core.errors import check_seed
from softnn.core.progress import announce
from softnn.data.labels import share_columns
from softnn.data.write import write_table
from softnn.references.generate import check_reference_options, generate_references
from softnn.workflows.inputs import data_paths, read_dataset, repeats_note
from softnn.workflows.output import output_file, written


def run(config: Config) -> str:
    options = {
        key: config[key] for key in ("size", "kind", "max_topics", "concentration", "truth", "sets")
    }
    check_reference_options(**options)
    check_seed(config["seed"])
    inputs = data_paths(config["data"])
    with output_file(config["out"], config["overwrite"], inputs, "references.csv") as out:
        summary = _generate(config, options, out.scratch)
        out.publish()
    return "\n\n".join([*summary, written(out)])


def _generate(config: Config, options: dict[str, Any], out: Path) -> list[str]:
    data, labels = config["data"], config["labels"]
    dataset = read_dataset(data)
    texts, targets = dataset.texts(), dataset.required_targets("")
    if data["split"]:
        targets = targets.only(dataset.is_test(data["split"]))

    announce("Mixing")
    references = generate_references(
        texts,
        targets,
        topics=labels.split(",") if isinstance(labels, str) else labels,
        language=data["language"],
        random_state=config["seed"],
        **options,
    )
    announce("Writing")
    write_table(references, out)
    n_topics = len(share_columns(references.columns))
    made = f"{len(references):,} references over {n_topics} topics."
    return [made, *repeats_note(dataset.n_repeats)]
