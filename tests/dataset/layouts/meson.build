test_sources += files(
  'edge_list_test.cpp',
  'graph_sets_test.cpp',
  'npz_graph_test.cpp',
  'ogb_test.cpp',
  'public_data_test.cpp',
  'table_layouts_test.cpp',
)
