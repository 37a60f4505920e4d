# The same, with the graph of who rated what, and the films' genres.
extends: movielens-rows.yaml
data:
  rows:
    nodes: {userId: user, movieId: movie}
  undirected: true
  node_types:
    user: {embedding: 16}
    movie:
      path: ${MOVIELENS}/movies.csv
      id: movieId
      features: {genres: set}
      embedding: 16
  edge_types:
    rated:
      path: ${MOVIELENS}/ratings.csv
      source: userId
      target: movieId
      source_type: user
      target_type: movie
model: {encoder: sage, hidden: 32}
sampler: {fanout: [10, 5]}
