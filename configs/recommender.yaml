# The graph of links.yaml with the default recipe for links: what counting gives, and two vectors beside it.
#
#   gnntrain configs/recommender.yaml
#   gnntrain predict runs/recommender --top-k 5 --out missing.csv
data:
  node_types:
    package:
      path: ../datasets/debian/nodes.csv.gz
      id: name
      features:
        words: {type: set, separator: "|"}
    dependency:
      embedding: 64
  edge_types:
    needs:
      path: ../datasets/debian/edges.csv.gz
      source: package
      target: dependency
      source_type: package
      target_type: dependency
  undirected: true
  split: {train: 0.8, val: 0.1}

task:
  type: link_prediction
