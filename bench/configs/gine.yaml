# The standard workload with GINE layers, as the peer runs it with --model gine.
extends: sage.yaml
model: {type: gin}
