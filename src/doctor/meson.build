setup_units += {'doctor': [
  'attention_cases.cpp',
  'bf16_cases.cpp',
  'feature_cases.cpp',
  'fused_cases.cpp',
  'loss_cases.cpp',
  'message_cases.cpp',
  'op_cases.cpp',
  'optimizer_cases.cpp',
  'random_dataset.cpp',
  'row_cases.cpp',
  'training_cases.cpp',
  'trial.cpp',
]}
