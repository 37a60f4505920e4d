# The fuzz targets start from the files in run/, which `gnntrain run.yaml output.dir=run --report-utilization` and
# `gnntrain explain run` wrote. Their paths were then made relative.
data:
  nodes:
    path: nodes.csv
    label: label
    features: {size: number, day: date, kind: category, tags: set, note: text, place: vector}
  edges: edges.csv
  cache: false
  split: {train: 0.5, val: 0.25}
task: {threshold: best_f1, calibrate: true}
model: {hidden: 2, norm: batch}
train: {epochs: 2}
runtime: {device: cpu, threads: 1}
