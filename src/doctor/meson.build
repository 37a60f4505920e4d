sources += files(
  'feature_cases.cpp',
  'loss_cases.cpp',
  'op_cases.cpp',
  'random_dataset.cpp',
  'training_cases.cpp',
  'trial.cpp',
)
