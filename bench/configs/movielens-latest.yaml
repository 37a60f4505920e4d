# The default recipe on each user's latest ratings. DATASETS is the folder that holds ml-latest-small.
data:
  undirected: true
  node_types:
    user: {}
    movie: {path: "${DATASETS}/ml-latest-small/movies.csv", id: movieId, features: []}
  edge_types:
    rated: {path: "${DATASETS}/ml-latest-small/ratings.csv", source_type: user, target_type: movie, time: timestamp}
  split: {by: time, per: source, train: 0.8, val: 0.1}
task: {type: link_prediction}
