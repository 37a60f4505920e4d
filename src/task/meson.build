sources += files(
  'metric.cpp',
  'node_classification.cpp',
  'predictions.cpp',
  'problem.cpp',
  'ranking.cpp',
  'schedule.cpp',
  'scores.cpp',
  'task_config.cpp',
)
