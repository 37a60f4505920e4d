setup_units += {'experiment': [
  'batch_estimate.cpp',
  'edge_placement.cpp',
  'experiment.cpp',
  'feature_placement.cpp',
  'graph_checks.cpp',
  'idle_settings.cpp',
  'memory_limit.cpp',
  'memory_plan.cpp',
  'open_backend.cpp',
  'output_config.cpp',
  'projections.cpp',
  'runtime_config.cpp',
]}
