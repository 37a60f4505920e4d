sources += files(
  'metric.cpp',
  'node_batches.cpp',
  'predictions.cpp',
  'probe.cpp',
  'problem.cpp',
  'ranking.cpp',
  'schedule.cpp',
  'scorer.cpp',
  'scores.cpp',
  'task_config.cpp',
  'training_loss.cpp',
)
