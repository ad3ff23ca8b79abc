kind: pretrained
dimensions: 128
name: null  # by the language
