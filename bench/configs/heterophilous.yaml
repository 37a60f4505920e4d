# What the runs on the graphs of Platonov et al. (ICLR 2023) share. See ../README.md.
task: {metric: auc}
model: {activation: gelu, norm: layer, residual: true, dropout: 0.2}
sampler: {fanout: all}
train: {batch_size: all, lr: 0.01, eval_every: 5}
