units += {'task/graphs': [
  'graph_checks.cpp',
  'graph_settings.cpp',
  'graph_task.cpp',
]}
