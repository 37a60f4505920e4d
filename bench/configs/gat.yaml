# The standard workload with attention, as the peers run it with --model gat.
extends: sage.yaml
model: {type: gat, heads: 4, self_loops: false}
