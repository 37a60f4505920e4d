# Which of the planes that flew from New York's JFK in the last four weeks will not do so next week?
# The labels come from the flights themselves, and the model sees only those that had landed by then.
data:
  node_types:
    plane:
      path: ../datasets/flights/planes.csv.gz
      id: plane
      features: {built: {type: number, missing: mean}, maker: category, seats: number}
    airport: {path: ../datasets/flights/airports.csv.gz, id: airport}
    flight:
      path: ../datasets/flights/flights.csv.gz
      id: none
      time: landed
      foreign_keys: {plane: plane, airport: airport}
  forecast: {for: plane, from: flight, aggregate: none, window: 7d, active: 4w}
