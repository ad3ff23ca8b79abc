"""Train a model, score it on texts that it did not see, and find the sub-topics of each class.

Examples:
  softnn train
  softnn train data.path=feedback.xlsx data.text=Comment data.label=Topic out=outputs/feedback
  softnn train data.path=comments.csv model=clusters
  softnn train experiment=newsgroups
  softnn train -m model=cnn,linear seed=0,1,2

Options:
  data.path              A table (csv, tsv, txt, xlsx, jsonl, parquet), [several,tables], or a
                         folder with a subfolder of texts for each label. Default: the example
  data.text, data.label  Column names. Default: text, label
  data.label_separator   What stands between several labels in one cell
  data.split             A column of train and test. Default: score on a fifth, then fit on all
  data.language          A two-letter code. Default: auto
  model                  cnn (default), linear, or clusters, which needs no labels
  model.n_topics         For clusters: a number, or auto (default)
  topics                 lda (default), lsa, plsa or none
  topics.n_topics        Sub-topics in each class: a number, or auto (default)
  topics.reference       A table of texts to score sub-topics against. Default: your own
  experiment             newsgroups, reuters or soft_study
  seed, device           Default: 0, auto
  out, overwrite         The folder to write. Default: outputs/<date>_<time>, false
  -m                     Run every combination of comma-separated values

docs/commands.md lists the rest.
"""

import sys

from softnn.runs.cli import run_command


def main(arguments: list[str] | None = None) -> int:
    return run_command("train", __doc__, arguments)


if __name__ == "__main__":
    sys.exit(main())
