# How late will a flight be? The flights are both edges with features and timed rows.
data:
  node_types:
    plane: {path: "${FLIGHTS}/planes.csv.gz", id: plane, features: {seats: number}}
    airport: {path: "${FLIGHTS}/airports.csv.gz", id: airport}
  edge_types:
    flight:
      path: ${FLIGHTS}/flights.csv.gz
      source: plane
      target: airport
      source_type: plane
      target_type: airport
      time: landed
      features: {delay: number}
  undirected: true
  rows:
    path: ${FLIGHTS}/flights.csv.gz
    nodes: {plane: plane, airport: airport}
    time: landed
    label: delay
    features: {airline: category, miles: number}
task: {type: row_regression}
model: {hidden: 16, deep: [32]}
sampler: {fanout: [4, 2]}
train: {epochs: 2, batch_size: 512}
