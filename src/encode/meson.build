units += {'encode': [
  'column_change.cpp',
  'column_encoder.cpp',
  'column_transform.cpp',
  'encoding.cpp',
  'feature_part.cpp',
  'normalize.cpp',
  'saved_columns.cpp',
]}
