kind: corpus
dimensions: 128
method: lsa  # or word2vec, fasttext
