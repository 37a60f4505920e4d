# The resolved config of a gnntrain run. Running it repeats the run.
seed: 0
data:
  path: null
  undirected: auto
  normalize: none
  feature_dtype: float32
  pca: null
  split:
    by: random
    per: all
    val_from: null
    test_from: null
    train: 0.5
    val: 0.25
    index: null
  cache: false
  cache_dir: auto
  nodes:
    path: [../nodes.csv]
    table: null
    header: auto
    separator: auto
    encoding: auto
    skip_rows: 0
    short_rows: error
    row_names: false
    absent_columns: error
    decimal: auto
    date_order: auto
    where: {}
    id: 0
    join: []
    foreign_keys: {}
    unknown_nodes: error
    id_type: auto
    label: [label]
    split: null
    time: null
    unlabelled: auto
    features:
      size:
        type: number
        missing: error
        transform: none
        separator: "|"
        buckets: null
      day:
        type: date
        missing: error
        transform: none
        separator: "|"
        buckets: null
      kind:
        type: category
        missing: error
        transform: none
        separator: "|"
        buckets: null
      tags:
        type: set
        missing: error
        transform: none
        separator: "|"
        buckets: null
      note:
        type: text
        missing: error
        transform: none
        separator: "|"
        buckets: null
      place:
        type: vector
        missing: error
        transform: none
        separator: "|"
        buckets: null
    feature_file: null
    embedding: auto
    graph: null
  edges:
    path: [../edges.csv]
    table: null
    header: auto
    separator: auto
    encoding: auto
    skip_rows: 0
    short_rows: error
    row_names: false
    absent_columns: error
    decimal: auto
    date_order: auto
    where: {}
    lists: false
    source: 0
    target: 1
    weight: null
    time: null
    features: {}
    graph: null
    unknown_nodes: error
    val: []
    test: []
    split: null
  node_types: null
  edge_types: null
  edge_features: true
  graphs: null
  rows: null
  forecast: null
  pairs: null
task:
  type: node_classification
  target: auto
  metric: accuracy
  label_transform: none
  positive_class: q
  threshold:
    at: best_f1
    precision: null
    recall: null
  calibrate: true
  class_weights: {}
  loss: bce
  candidates: auto
  negatives: 1
  negative_sampling: uniform
  eval_negatives: 100
  cutoffs: [10, 20]
  recall_sources: 5000
  repeats: false
model:
  type: sage
  deep: [256, 128]
  time_encoding: false
  history: none
  embedding: 16
  encoder: sage
  layers: 2
  hidden: 2
  heads: 4
  output_heads: 1
  gin_mlp: hidden
  bases: null
  aggregator: mean
  pool: mean
  scale_sums: true
  self_loops: true
  activation: relu
  norm: batch
  residual: false
  dropout: 0.5
  input_dropout: 0.0
  attention_dropout: 0.0
  score: dot
  overlap: auto
sampler:
  type: uniform
  fanout: [10]
  replace: false
  edge_types: {}
train:
  epochs: 2
  max_steps: null
  max_time: null
  batch_size: 1024
  optimizer: adam
  lr: 0.003
  lr_schedule: constant
  warmup_steps: 0
  min_lr: 0.0
  clip_norm: null
  weight_decay: 0.0
  momentum: 0.0
  wide_optimizer: same
  wide_lr: 0.02
  wide_l1: 0.0
  patience: null
  pace: []
  eval_every: 1
  refit: false
  sparse_rows: 100000
  precision: tf32
eval:
  fanout: [all]
runtime:
  device: cpu
  threads: 1
  sampler_threads: auto
  prefetch: auto
  features: auto
  graph: replicated
  gpu_cache: auto
  pushdown: false
  sampling: auto
  memory_limit: auto
output:
  dir: run
  checkpoint_every: 10m
  require: {}
  tensorboard: false
