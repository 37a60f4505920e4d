# A deeper GraphSAGE on the quickstart's data: a linear encoder, three blocks of
# h + dropout(activation(layer(norm(h)))), a last norm and a linear head. Any model.type can be the layer.
extends: quickstart.yaml

model:
  type: sage
  aggregator: max    # or mean, or sum
  residual: true
  norm: layer        # or batch
  activation: gelu
  hidden: 64

sampler:
  fanout: [10, 5, 3]   # one entry for each block

train:
  epochs: 5
