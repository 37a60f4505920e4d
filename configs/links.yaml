# Which dependency is missing? The packages appear twice: as those that need something, and as what is needed.
# A source and a target then have vectors of their own, as a user and an item do in a recommender.
#
#   gnntrain configs/links.yaml
#   gnntrain predict runs/links --top-k 5 --out missing.csv
data:
  node_types:
    package:
      path: ../datasets/debian/nodes.csv.gz
      id: name
      features:
        words: {type: set, separator: "|"}
    dependency:                   # no table: these are the nodes that the edges name
      embedding: 64
  edge_types:
    needs:
      path: ../datasets/debian/edges.csv.gz
      source: package
      target: dependency
      source_type: package
      target_type: dependency
  undirected: true                # adds needs_reverse, whose held-out edges are hidden too
  split: {train: 0.8, val: 0.1}   # of the links

task:
  type: link_prediction
  metric: recall@20
  loss: softmax                   # pick the true dependency from among the negatives
  negatives: 8

model:
  type: sage
  hidden: 64
  dropout: 0.2

sampler:
  fanout: [10, 5]

train:
  epochs: 6
  batch_size: 1024
  lr: 0.005
