sources += files(
  'clocks.cpp',
  'cpu_limits.cpp',
  'error.cpp',
  'formatter.cpp',
  'memory.cpp',
  'parallel.cpp',
  'stage_clock.cpp',
  'trace.cpp',
  'unicode.cpp',
  'vector_unit.cpp',
)
