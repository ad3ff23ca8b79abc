kind: distilled
dimensions: 192
name: null  # the encoder to draw them from; by the language
prompt: null  # the encoder's own
