# How large is a Debian package once it is installed?
extends: quickstart.yaml

data:
  nodes:
    path: ../datasets/debian/facts.csv.gz
    label: size               # in KiB

task:
  type: node_regression
  label_transform: log        # sizes span six orders of magnitude; rmse, mae and r2 are those of ln(size)
