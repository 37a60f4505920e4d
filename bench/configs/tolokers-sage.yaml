# Residual GraphSAGE on Tolokers. See ../README.md.
extends: heterophilous.yaml
model: {type: sage, layers: 3, hidden: 32}
train: {epochs: 250}
