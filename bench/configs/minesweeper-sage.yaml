# Residual GraphSAGE on Minesweeper. See ../README.md.
extends: heterophilous.yaml
model: {type: sage, layers: 4, hidden: 32}
train: {epochs: 200}
