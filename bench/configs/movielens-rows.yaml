# Whether a user gives a film four stars or more. MOVIELENS is the folder ml-latest-small.
data:
  rows:
    path: ${MOVIELENS}/ratings.csv
    label: rating
    threshold: 4
    features: {userId: category, movieId: category}
  split: {train: 0.8, val: 0.1}
model: {deep: [128, 64], embedding: 16, dropout: 0.2}
train: {epochs: 10, patience: 2, batch_size: 1024, lr: 0.003}
