name: markemes
n_topics: auto
lengths: global
min_frequency: 6
min_skewness: auto
max_features: null
