units += {'task/rows': [
  'load_rows.cpp',
  'row_batches.cpp',
  'row_checks.cpp',
  'row_identity.cpp',
  'row_plan.cpp',
  'row_stream.cpp',
  'row_task.cpp',
  'wide_deep.cpp',
]}
