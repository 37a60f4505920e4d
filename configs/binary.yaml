# Is a Debian package a daemon? Few are, so always saying no would have a high accuracy.
extends: quickstart.yaml

data:
  nodes:
    path: ../datasets/debian/facts.csv.gz
    label: daemon             # 0 or 1

task:
  metric: auc
  class_weights: balanced     # or by name, as in {"1": 5}
