setup_units += {'tune': [
  'search.cpp',
  'trials.cpp',
]}
