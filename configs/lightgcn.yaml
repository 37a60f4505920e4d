# LightGCN on the packages and their dependencies. It reads no features.
extends: recommender.yaml

data:
  node_types:
    package: {features: []}
    dependency: {embedding: auto}   # model.hidden wide

task: {negatives: 16}
model: {type: lightgcn, layers: 3, hidden: 64}
sampler: {fanout: all}
train: {epochs: 10, batch_size: 16384, lr: 0.05}
