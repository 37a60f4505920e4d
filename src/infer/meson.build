setup_units += {'infer': [
  'carry_over.cpp',
  'exact_inference.cpp',
  'model.cpp',
  'scorer.cpp',
  'state_dict.cpp',
  'warm_start.cpp',
]}
