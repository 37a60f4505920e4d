units += {'pipeline': [
  'dispatcher.cpp',
  'pipeline.cpp',
]}
