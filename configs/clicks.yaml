# Wide & Deep on a click log that is streamed from Parquet. First make one:
#
#   gnntrain generate clicks --out runs/click-log
#
# That is where it is looked for in a checkout. Elsewhere, set CLICKS to the log's full path.
data:
  rows:
    train: ${CLICKS:-../runs/click-log}/train
    val: ${CLICKS:-../runs/click-log}/val
    test: ${CLICKS:-../runs/click-log}/test
    label: clicked
    group: display_id       # the ads of one display are ranked against each other
    features:
      n0: &count {type: number, transform: log}
      n1: *count
      n2: *count
      n3: *count
      n4: *count
      n5: *count
      n6: *count
      n7: *count
      n8: *count
      n9: *count
      n10: *count
      n11: *count
      n12: *count
      tags: set
      user_id: category
      ad_id: category
      c0: &hashed {type: category, buckets: 20000}
      c1: *hashed
      c2: *hashed
      c3: *hashed
      c4: *hashed
      c5: *hashed
      c6: *hashed
      c7: *hashed
      c8: *hashed
      c9: *hashed
      c10: *hashed
      c11: *hashed
      c12: *hashed
      c13: *hashed
      c14: *hashed
      c15: *hashed
      c16: *hashed
      c17: *hashed
      c18: *hashed
      c19: *hashed
      c20: *hashed
      c21: *hashed
      c22: *hashed
      c23: *hashed

task:
  type: row_classification
  metric: map@12

model:
  type: wide_deep
  deep: [256, 128]
  embedding: 16
  dropout: 0.1

train:
  epochs: 2
  batch_size: 4096
  optimizer: adagrad
  lr: 0.02
  wide_optimizer: ftrl
  wide_lr: 0.5
