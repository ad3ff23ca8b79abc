"""Give each row of a table its topic shares.

Examples:
  softnn predict checkpoint=outputs/feedback data.path=new.csv out=shares.csv
  softnn predict checkpoint=outputs/feedback data.path=new.xlsx report.path=new.html report.by=Date
  softnn predict checkpoint=outputs/feedback data.path=exports/ out=scored/

Options:
  checkpoint       The folder that train wrote
  data.path        A table (csv, tsv, txt, xlsx, jsonl, parquet), [several,tables], or a folder
  data.text        The column of texts. Default: the one that the model was trained on
  data.id          A column of ids; of the rows with one id, only the last is kept
  unit             document (default), or sentence for a row for each sentence
  export           label_studio or doccano writes the sentences as suggestions for that tool
  subtopics        true adds the sub-topic of each text. Default: false
  mentions         true adds a 0/1 column has_<label> for each label. Default: false
  report.path      Write a report too, to this .html file
  data.weight      A column of survey weights
  codebook         A YAML file that renames, merges and groups topics
  sentiment        true scores how happy each text is about each of its topics
  report.by        A column of dates or groups, or [several,columns], for trends
  report.outcome   A rating or a yes/no column, to see which topics go with it
  report.texts     How much text the report carries: none, examples or all (default)
  cluster.address  A Dask scheduler, whose workers then share the files
  device           Default: auto
  out, overwrite   The table to write; for several files, it may be a folder. A stopped job over
                   several files carries on. Default: outputs/<date>_<time>/shares.csv, false
  --config-dir     The folder of your own model or evidence, if the checkpoint has one
"""

import sys

from softnn.cli.main import run_command


def main(arguments: list[str] | None = None) -> int:
    return run_command("predict", __doc__, arguments)


if __name__ == "__main__":
    sys.exit(main())
