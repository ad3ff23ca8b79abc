# python -m softnn.predict checkpoint=outputs/feedback data.path=new.csv out=shares.csv
checkpoint: null
data:
  path: null
  text: null  # the checkpoint's
subtopics: false
device: auto
out: null  # outputs/<date>_<time>/shares.csv
overwrite: false
