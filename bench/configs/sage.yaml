# The standard workload. The peers' defaults, in ../peers/options.py, are the same.
data: {cache: false}
model: {type: sage, hidden: 256, dropout: 0.5}
sampler: {fanout: [15, 10, 5]}
train: {batch_size: 1024, lr: 0.003, eval_every: never}
