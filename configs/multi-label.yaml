# Which interfaces does a Debian package have? It may have several.
extends: quickstart.yaml

data:
  nodes:
    path: ../datasets/debian/facts.csv.gz
    label: [commandline, daemon, graphical, text-mode, web]   # 0/1 columns; all empty means unlabelled

task:
  metric: average_precision   # the mean over the labels; the default is f1_micro
