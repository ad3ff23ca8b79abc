kind: wordnet
dimensions: 128
relations: [synonym, hyponym, hypernym]
folder: null  # $WNSEARCHDIR, or where packages put it
