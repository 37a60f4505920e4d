units += {'dataset': [
  'block_model.cpp',
  'cache.cpp',
  'cache_folder.cpp',
  'data_config.cpp',
  'edge_table.cpp',
  'fingerprint.cpp',
  'first_row.cpp',
  'import.cpp',
  'input_files.cpp',
  'likeness.cpp',
  'link_tables.cpp',
  'node_columns.cpp',
  'node_table.cpp',
  'synthetic.cpp',
  'synthetic_clicks.cpp',
  'table_schema.cpp',
  'target_labels.cpp',
]}

units += {'dataset/formats': [
  'dgl_csv.cpp',
  'edge_list.cpp',
  'feature_file.cpp',
  'graph_learn.cpp',
  'layout.cpp',
  'layout_files.cpp',
  'npz_graph.cpp',
  'number_table.cpp',
  'numpy_edges.cpp',
  'numpy_features.cpp',
  'numpy_folder.cpp',
  'numpy_labels.cpp',
  'ogb.cpp',
  'ogb_files.cpp',
  'ogb_links.cpp',
  'ogb_typed.cpp',
  'stored_graph.cpp',
  'tables.cpp',
]}

units += {'dataset/stream': [
  'row_source.cpp',
  'row_survey.cpp',
  'rows.cpp',
  'rows_config.cpp',
]}

units += {'dataset/timed': [
  'as_of.cpp',
  'events.cpp',
  'example_rows.cpp',
  'forecast.cpp',
  'forecast_config.cpp',
  'time_split.cpp',
  'timeline.cpp',
]}
