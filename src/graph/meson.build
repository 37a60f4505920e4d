sources += files(
  'builder.cpp',
  'edge_weights.cpp',
  'graph.cpp',
  'in_edges.cpp',
)
