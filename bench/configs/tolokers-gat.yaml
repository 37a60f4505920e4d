# Residual GAT on Tolokers. See ../README.md.
extends: heterophilous.yaml
model: {type: gat, layers: 3, hidden: 32, heads: 4}
train: {epochs: 200}
