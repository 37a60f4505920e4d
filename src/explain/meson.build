setup_units += {'explain': [
  'example_influence.cpp',
  'inputs.cpp',
  'worth.cpp',
]}
