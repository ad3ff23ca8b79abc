name: clusters
n_topics: auto
