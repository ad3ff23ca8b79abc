name: corpus
dimensions: 128
