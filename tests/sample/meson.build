test_sources += files(
  'draw_test.cpp',
  'id_map_test.cpp',
  'large_graph_test.cpp',
  'neighbor_sampler_test.cpp',
  'ranked_draw_test.cpp',
)
