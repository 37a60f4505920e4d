# Imports two tables, and then does as little as it can.
data:
  nodes: {path: "${TABLES}/nodes", id: id, label: label}
  edges: "${TABLES}/edges"
  cache: false
model: {hidden: 4}
sampler: {fanout: [1]}
train: {max_steps: 1, eval_every: never}
runtime: {device: cpu}
