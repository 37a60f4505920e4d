# Where will a plane fly next? The flights are links, split by time.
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
  undirected: true
  split: {by: time}
task: {type: link_prediction, repeats: true, negatives: 2, eval_negatives: 20, metric: mrr}
model: {type: sage, hidden: 16}
sampler: {fanout: [4, 2]}
train: {epochs: 2, batch_size: 512}
