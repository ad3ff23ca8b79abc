kind: pretrained
dimensions: 128
name: null  # by the language
prompt: null  # the encoder's own
