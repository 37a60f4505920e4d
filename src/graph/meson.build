units += {'graph': [
  'builder.cpp',
  'edge_values.cpp',
  'graph.cpp',
  'in_edges.cpp',
  'spilled_builder.cpp',
  'subgraph.cpp',
]}
