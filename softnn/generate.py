"""Mix single-label texts into soft references: documents whose topic shares are known.

Examples:
  softnn generate data.path=labelled.csv size=1000 out=references.csv
  softnn generate data.path=labelled.csv kind=paper "labels=[billing,delivery]" out=two.csv

Options:
  data.path              A labelled table. Default: the built-in example
  data.text, data.label  Column names. Default: text, label
  data.label_separator   What stands between several labels in one cell
  data.split             A column of train and test; only the test rows are used
  data.language          A two-letter code. Default: auto
  size                   Default: 1000
  kind                   sentences (default), passages or paper
  labels                 Which labels to use. Default: all
  max_topics             In one document. Default: 3
  concentration          Of the Dirichlet proportions. Default: 2
  truth                  realised, drawn, or auto (default): drawn for paper, else realised
  sets                   Disjoint sets of source texts, for independent tests. Default: auto
  seed                   Default: 0
  out, overwrite         The table to write. Default: outputs/<date>_<time>/references.csv, false
"""

import sys

from softnn.cli.main import run_command


def main(arguments: list[str] | None = None) -> int:
    return run_command("generate", __doc__, arguments)


if __name__ == "__main__":
    sys.exit(main())
