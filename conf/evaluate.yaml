# python -m softnn.evaluate checkpoint=outputs/feedback data.path=test.csv out=outputs/check
checkpoint: null
predictions: null
data:
  path: null
  text: null  # these four are the checkpoint's, or else the usual ones
  label: null
  label_separator: null
  unmarked: null
  split: null
  id: null
  weight: null  # a column of survey weights
  parent: null  # a column with each label's parent
references:
  size: 1000
codebook: null  # a YAML file that renames, merges and groups topics
sentiment: null  # as in the checkpoint
report:
  by: null  # a column of dates or groups, or [several,columns]
  outcome: null  # a rating or a yes/no column to explain
  period: auto
  date_format: null
  texts: all
seed: 0
device: auto
out: null  # outputs/<date>_<time>
overwrite: false
