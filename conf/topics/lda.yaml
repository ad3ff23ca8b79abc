name: lda
n_topics: auto
reference: null  # held-out texts of your own
reference_text: text
window: null  # by paragraph
min_words: 1
