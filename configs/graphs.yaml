# Whole graphs: how many seats has a plane? Each plane is a small graph, whose edges are its flights from an
# airline to an airport. A table of nodes is not needed, since the nodes have no features.
data:
  graphs: {path: ../datasets/flights/planes.csv.gz, id: plane, label: seats}
  edges:
    path: ../datasets/flights/flights.csv.gz
    graph: plane
    source: airline
    target: airport
    features: {airline: category, miles: number}
task: {type: graph_regression}
model: {hidden: 32, layers: 2, pool: max, norm: layer}
train: {epochs: 10}
