# A graph with two types of node: Debian's packages, and the source packages that they are built from.
# R-GCN has weights for each type of edge. Try model.type=sage too, or model.bases=2 to share weights.
data:
  node_types:
    package:
      path: ../datasets/debian/nodes.csv.gz
      id: name
      label: section
      features:
        words: {type: set, separator: "|"}
    source:                       # no table and no features: each one that an edge names learns a vector
      embedding: 8
  edge_types:
    needs:
      path: ../datasets/debian/edges.csv.gz
      source_type: package
      target_type: package
    built_from:
      path: ../datasets/debian/sources.csv.gz
      source_type: package
      target_type: source
  undirected: true                # adds built_from_reverse, by which a package hears from its source

model:
  type: rgcn
  hidden: 64

sampler:
  fanout: [10, 10]                # for each type of edge
  edge_types:
    built_from: {fanout: [5, 5]}  # a few of a source's packages are enough

train:
  epochs: 10
  batch_size: 256
  lr: 0.005
