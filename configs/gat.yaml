# Graph attention on the quickstart's data. A package learns how much to listen to each neighbour, so that a
# library that everything depends on need not count as much as the package's own data files.
extends: quickstart.yaml

model:
  type: gat
  hidden: 128              # the width of all heads together
  heads: 4
  activation: elu
  attention_dropout: 0.2   # on the weights of the edges
  self_loops: true         # the only way in for a package's own words
