name: lda
n_topics: auto
reference: null  # your own texts
reference_text: text
window: null  # by paragraph
min_words: 1
