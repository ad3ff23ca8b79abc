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
references:
  size: 1000
report:
  by: null  # a column of dates or groups
  period: auto
  date_format: null
  texts: all
seed: 0
device: auto
out: null  # outputs/<date>_<time>
overwrite: false
