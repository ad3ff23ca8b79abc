"""Give each row of a table its topic shares.

Examples:
  softnn predict checkpoint=outputs/feedback data.path=new.csv out=shares.csv
  softnn predict checkpoint=outputs/feedback data.path=new.xlsx subtopics=true out=shares.xlsx

Options:
  checkpoint      The folder that train wrote
  data.path       A table (csv, tsv, txt, xlsx, jsonl, parquet), or [several,tables]
  data.text       The column of texts. Default: the one that the model was trained on
  subtopics       true adds the sub-topic of each text. Default: false
  device          Default: auto
  out, overwrite  The table to write. Default: outputs/<date>_<time>/shares.csv, false
"""

import sys

from softnn.runs.cli import run_command


def main(arguments: list[str] | None = None) -> int:
    return run_command("predict", __doc__, arguments)


if __name__ == "__main__":
    sys.exit(main())
