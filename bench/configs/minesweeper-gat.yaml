# Residual GAT on Minesweeper. See ../README.md.
extends: heterophilous.yaml
model: {type: gat, layers: 4, hidden: 32, heads: 4}
train: {epochs: 200}
