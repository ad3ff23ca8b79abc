# python -m softnn.predict checkpoint=outputs/feedback data.path=new.csv out=shares.csv
checkpoint: null
data:
  path: null
  text: null  # the checkpoint's
  id: null
  weight: null  # a column of survey weights
unit: document
export: null  # label_studio or doccano
subtopics: false
mentions: false
codebook: null  # a YAML file that renames, merges and groups topics
sentiment: null  # as in the checkpoint
report:
  path: null  # no report
  by: null  # a column of dates or groups, or [several,columns]
  outcome: null  # a rating or a yes/no column to explain
  period: auto
  date_format: null
  texts: all
cluster:
  address: null  # of a Dask scheduler
device: auto
out: null  # outputs/<date>_<time>/shares.csv
overwrite: false
