kind: wordnet
dimensions: 128
relations: [synonym, hyponym, hypernym]
path: null  # $WNSEARCHDIR, or where packages put it
