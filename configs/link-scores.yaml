# The graph of links.yaml, with a perceptron added to the score and a probability for each pair.
#
#   gnntrain predict runs/link-scores --pairs my-pairs.csv --out scores.csv
extends: links.yaml

task:
  metric: auc
  loss: bce
  negatives: 4

model:
  score: mlp                      # or distmult

sampler:
  type: in_degree                 # prefer the neighbours that many nodes have

train: {epochs: 4}
