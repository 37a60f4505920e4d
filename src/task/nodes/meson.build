units += {'task/nodes': [
  'node_checks.cpp',
  'node_split.cpp',
  'node_task.cpp',
  'probe.cpp',
]}
