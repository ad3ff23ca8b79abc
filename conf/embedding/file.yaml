kind: file
dimensions: 128
path: null
