"""Score a checkpoint, or files of predictions, against labels, highlights or true shares.

Examples:
  softnn evaluate checkpoint=outputs/feedback data.path=test.csv out=outputs/check
  softnn evaluate data.path=references.csv "predictions=[mine.csv,theirs.csv]"

Options:
  data.path              The truth: a table with a label column, or with share_<label> columns
  data.text, data.label  Column names. Default: those of the checkpoint, or text and label
  data.label_separator   What stands between several labels in one cell
  data.unmarked          Sentences that no highlight touches: no_topic or unknown
  data.split             A column of train and test; only the test rows are scored
  checkpoint             The folder that train wrote. Texts that it trained on are left out
  predictions            Tables with share_<label> columns, or with a column `predicted`
  references.size        Mixtures of each kind to score a checkpoint on too. Default: 1000
  data.weight            A column of survey weights
  data.parent            A column with each label's parent
  codebook               A YAML file that renames, merges and groups topics
  sentiment              true scores how happy each text is about each of its topics
  report.by              A column of dates or groups, or [several,columns], for trends
  report.outcome         A rating or a yes/no column, to see which topics go with it
  report.texts           How much text the report carries: none, examples or all (default)
  --config-dir           The folder of your own model or evidence, if the checkpoint has one
  seed, device           Default: 0, auto
  out, overwrite         The folder to write. Default: outputs/<date>_<time>, false
"""

import sys

from softnn.cli.main import run_command


def main(arguments: list[str] | None = None) -> int:
    return run_command("evaluate", __doc__, arguments)


if __name__ == "__main__":
    sys.exit(main())
