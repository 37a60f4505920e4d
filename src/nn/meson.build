units += {'nn': [
  'inputs.cpp',
  'model.cpp',
  'model_config.cpp',
  'network.cpp',
  'op.cpp',
  'op_list.cpp',
  'optimizer.cpp',
  'parameters.cpp',
  'pass.cpp',
]}

units += {'nn/ops': [
  'aggregate.cpp',
  'aggregate_max.cpp',
  'attention.cpp',
  'bag.cpp',
  'deferred_encoding.cpp',
  'derived_weights.cpp',
  'edge_features.cpp',
  'embedding.cpp',
  'input_dropout.cpp',
  'join.cpp',
  'linear.cpp',
  'norm.cpp',
  'pick.cpp',
  'scaled_sum.cpp',
  'sum.cpp',
]}

subdir('layers')
