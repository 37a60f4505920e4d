# GATv2 on the quickstart's data. In GAT, all nodes rank a given set of neighbours in the same order; here the
# order depends on the node that listens, at the cost of a slower step.
extends: gat.yaml

model:
  type: gatv2
