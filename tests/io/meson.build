test_sources += files(
  'cell_text_test.cpp',
  'date_text_test.cpp',
  'file_test.cpp',
  'npy_test.cpp',
  'npz_test.cpp',
  'parallel_scan_test.cpp',
  'parquet_samples_test.cpp',
  'safetensors_test.cpp',
  'text_table_test.cpp',
  'unpacked_archive_test.cpp',
)
