test_sources += files(
  'cell_text_test.cpp',
  'file_test.cpp',
  'npy_test.cpp',
  'npz_test.cpp',
  'safetensors_test.cpp',
  'spill_test.cpp',
  'table_files_test.cpp',
  'torch_arrays_test.cpp',
  'unpacked_archive_test.cpp',
)
