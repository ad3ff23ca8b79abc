"""Train a model, score it on texts that it did not see, and find the sub-topics of each class.

Examples:
  softnn train
  softnn train data.label=highlights
  softnn train data.path=feedback.xlsx data.text=Comment data.label=Topic out=outputs/feedback
  softnn train data.path=feedback.xlsx data.text=Comment data.label=Topic report.by=Date
  softnn train data.path=comments.csv model=clusters
  softnn train data.path=comments.csv model=descriptions model.descriptions=labels.yaml
  softnn train -m model=cnn,linear seed=0,1,2
  softnn train -m hydra/sweeper=optuna hydra.sweeper.n_trials=30

Options:
  data.path              A table (csv, tsv, txt, xlsx, jsonl, parquet), [several,tables], a folder
                         of tables, or a subfolder of texts for each label. Default: the example
  data.text, data.label  Column names. Default: text, label. Labels may be [several,columns]
  data.label_separator   What stands between several labels in one cell; none keeps cells whole
  data.unmarked          Sentences that no highlight touches: no_topic (default) or unknown
  data.id                A column of ids; of the rows with one id, only the last is kept
  data.split             A column of train and test. Default: score on a fifth, then fit on all
  data.no_topic          Your own labels for non-answers
  data.corrections       A filled-in review.xlsx, a report's corrections, or a tool's export
  model                  cnn (default) or linear; with few labels or none: descriptions, clusters,
                         dictionaries or markemes
  model.descriptions     For descriptions: a YAML file of labels and what they mean
  model.n_topics         For the last three: a number, or auto (default)
  embedding              corpus (default), distilled, pretrained (the most accurate, and slowest),
                         file, wordnet, relations
  trainer.*              The networks' settings, such as trainer.cnn.learning_rate
  uncertain.precision    How often an answer must be right, such as 0.9
  data.weight            A column of survey weights
  data.parent            A column with each label's parent
  codebook               A YAML file that renames, merges and groups topics
  sentiment              true scores how happy each text is about each of its topics
  report.by              A column of dates or groups, or [several,columns], for trends
  report.outcome         A rating or a yes/no column, to see which topics go with it
  report.texts           How much text the report carries: none, examples or all (default)
  topics                 Sub-topics by clusters (default), lda, lsa, plsa or none
  topics.from            An earlier run, whose sub-topics keep their names
  experiment             newsgroups, reuters, cfpb, banking77, soft_study or markemes
  tracker                mlflow logs the options, losses, scores and report. Default: none
  seed, device           Default: 0, auto
  out, overwrite         The folder to write. Default: outputs/<date>_<time>, false
  -m                     Run every combination of comma-separated values
  hydra/sweeper=optuna   With -m: search trainer.* for the lowest held-out error
  --cfg job              Show every option with its value, and run nothing
  --config-dir           A folder with configs, models or evidence of your own

docs/commands.md lists the rest.
"""

import sys

from softnn.cli.main import run_command


def main(arguments: list[str] | None = None) -> int:
    return run_command("train", __doc__, arguments)


if __name__ == "__main__":
    sys.exit(main())
