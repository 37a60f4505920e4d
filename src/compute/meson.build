sources += files(
  'cuda_module.cpp',
)

sources += files(
  'cpu/aggregate.cpp',
  'cpu/aggregate_max.cpp',
  'cpu/cpu_backend.cpp',
  'cpu/dense_walk.cpp',
  'cpu/dropout.cpp',
  'cpu/edge_softmax.cpp',
  'cpu/edges.cpp',
  'cpu/epilogue.cpp',
  'cpu/feature_rows.cpp',
  'cpu/gemm.cpp',
  'cpu/gemm_amx.cpp',
  'cpu/gemm_masked_bf16.cpp',
  'cpu/head_rows.cpp',
  'cpu/linear.cpp',
  'cpu/loss.cpp',
  'cpu/messages.cpp',
  'cpu/norm.cpp',
  'cpu/operand.cpp',
  'cpu/optimizer.cpp',
  'cpu/row_sums.cpp',
  'cpu/rows.cpp',
  'cpu/segments.cpp',
  'cpu/weight_gradient.cpp',
)
