units += {'linalg': [
  'centered_rows.cpp',
  'pca.cpp',
  'ridge.cpp',
]}

# A library of its own, so that no other source can include Eigen.
eigen_pairs = static_library(
  'eigen-pairs',
  'eigen_pairs.cpp',
  include_directories: '..',
  dependencies: dependency('eigen3', include_type: 'system'),
  override_options: ['optimization=2'],
)
