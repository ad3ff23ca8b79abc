name: clusters
n_topics: auto
from: null  # an earlier run, whose sub-topics keep their names
reference: null  # held-out texts of your own
reference_text: text
window: null  # by paragraph
min_words: 1
