# The model of ../peers/molecules_pyg.py.
data: {path: '${DATASETS}/ogbg-molbace', undirected: true}
task: {type: graph_classification, metric: auc}
model: {type: gin, layers: 3, hidden: 64, norm: batch, residual: true, dropout: 0, pool: mean}
train: {epochs: 20, batch_size: 32, lr: 0.001}
