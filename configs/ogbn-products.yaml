# GraphSAGE on ogbn-products, after PyG's examples/ogbn_products_sage.py, which scores 78.7%.
# It has not been run on that data set.
#
#   curl -O https://snap.stanford.edu/ogb/data/nodeproppred/products.zip
#   gnntrain configs/ogbn-products.yaml data.path=products.zip
data:
  path: ../datasets/products.zip
  undirected: true

model:
  type: sage
  hidden: 256
  dropout: 0.5

sampler:
  fanout: [15, 10, 5]

train:
  epochs: 20
  batch_size: 1024
  lr: 0.003
