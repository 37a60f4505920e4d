# Vectors for the packages, learned without their labels: packages that an edge joins get similar ones.
#
#   gnntrain configs/embeddings.yaml
#   gnntrain predict runs/embeddings --embeddings --out vectors.npy
#   gnntrain eval runs/embeddings --probe       # how much of the sections can be read out of them?
extends: quickstart.yaml          # its label is kept out of the features

data:
  split: {train: 0.9, val: 0.05}

task:
  type: link_prediction
  loss: softmax
  negatives: 32
  negative_sampling: batch        # other links' targets, which the batch has computed anyway

model: {hidden: 64, dropout: 0.2}
sampler: {fanout: [10, 5]}
train: {epochs: 3, batch_size: 1024}
