# A graph isomorphism network on the quickstart's data. It sums its neighbours, so it can count them.
extends: quickstart.yaml

model:
  type: gin
  hidden: 64       # also the width inside each layer's perceptron
  norm: layer      # sums grow with the degree, and this evens them out
  residual: true   # keeps a package's own words from drowning in those sums

# A sampled sum is scaled up, but ten neighbours say little about a sum of thousands. So take them all.
sampler:
  fanout: all

train:
  epochs: 40
  batch_size: all
  lr: 0.01
