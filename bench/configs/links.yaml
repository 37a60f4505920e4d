# The standard model on links: every edge is for training, with one uniform negative and the dot product.
extends: sage.yaml
data: {split: {train: 1, val: 0}}
task: {type: link_prediction, loss: bce, negatives: 1}
