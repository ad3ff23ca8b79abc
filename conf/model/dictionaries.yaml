name: dictionaries
n_topics: auto
dictionaries: null  # a YAML file to use, in place of building them
keywords: 5000
words: 150
nouns_only: false
weights: test_value
