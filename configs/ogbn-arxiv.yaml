# GraphSAGE on ogbn-arxiv, after OGB's examples/nodeproppred/arxiv/gnn.py, which scores 71.5%.
# It has not been run on that data set. The recipe also has batch normalisation: add model.norm=batch.
#
#   curl -O https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip
#   gnntrain configs/ogbn-arxiv.yaml data.path=arxiv.zip
data:
  path: ../datasets/arxiv.zip
  undirected: true          # citations are stored one way, and the recipe uses both

model:
  type: sage
  layers: 3
  hidden: 256
  dropout: 0.5

sampler:
  fanout: all

train:
  epochs: 500
  batch_size: all
  lr: 0.01
