units += {'table': [
  'column_cells.cpp',
  'column_claims.cpp',
  'column_types.cpp',
  'date_text.cpp',
  'edge_columns.cpp',
  'id_finder.cpp',
  'list_text.cpp',
  'lookalikes.cpp',
  'open_table.cpp',
  'readings.cpp',
  'string_index.cpp',
  'table.cpp',
  'table_config.cpp',
  'table_writer.cpp',
]}

units += {'table/formats': [
  'columnar_module.cpp',
  'columnar_table.cpp',
  'json_table.cpp',
  'record_scanner.cpp',
  'stacked_table.cpp',
  'text_block.cpp',
  'text_layout.cpp',
  'text_table.cpp',
]}
