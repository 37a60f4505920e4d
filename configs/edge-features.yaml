# Edge features: who made a plane? The planes have no features, so the answer must come from their flights.
data:
  node_types:
    plane: {path: ../datasets/flights/planes.csv.gz, id: plane, label: maker, features: []}
    airport: {path: ../datasets/flights/airports.csv.gz, id: airport}
  edge_types:
    flight:
      path: ../datasets/flights/flights.csv.gz
      source: airport
      target: plane
      source_type: airport
      target_type: plane
      features: {airline: category, miles: number}
model: {layers: 1, hidden: 32}
train: {epochs: 20, batch_size: 128, lr: 0.01}
