setup_units += {'sweep': [
  'child.cpp',
  'grid.cpp',
  'summary.cpp',
]}
