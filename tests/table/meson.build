test_sources += files(
  'columnar_test.cpp',
  'date_text_test.cpp',
  'parallel_scan_test.cpp',
  'parquet_samples_test.cpp',
  'table_forms_test.cpp',
  'text_table_test.cpp',
)
