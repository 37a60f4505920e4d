test_sources += files(
  'launcher_test.cpp',
  'shard_messages_test.cpp',
)
