setup_units += {'sweep': [
  'child.cpp',
  'grid.cpp',
  'search.cpp',
  'summary.cpp',
]}
