# LightGCN on each user's latest ratings. DATASETS is the folder that holds ml-latest-small.
extends: movielens-latest.yaml
task: {negatives: 16}
model: {type: lightgcn, layers: 3, hidden: 64}
sampler: {fanout: all}
train: {epochs: 20, batch_size: 8192, lr: 0.05}
