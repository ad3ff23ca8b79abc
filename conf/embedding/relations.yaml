kind: relations
dimensions: 128
relations: [synonym, hyponym, hypernym]
corpus: null  # a table of texts to mine
text: text
patterns: null  # softnn/embeddings/patterns.yaml
