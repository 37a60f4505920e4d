# Wide & Deep on 13 numbers and 26 hashed categories. ../peers/wide_deep_torch.py has the same model.
data:
  rows:
    train: ${CLICKS}/train
    label: clicked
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
      user_id: &hashed {type: category, buckets: 20000}
      ad_id: *hashed
      c0: *hashed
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
model: {deep: [256, 128], embedding: 16, dropout: 0.1}
train: {epochs: 1, batch_size: 4096, optimizer: adagrad, lr: 0.02, eval_every: never}
