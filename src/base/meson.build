units += {'base': [
  'clocks.cpp',
  'error.cpp',
  'limits.cpp',
  'memory.cpp',
  'modules.cpp',
  'number_text.cpp',
  'parallel.cpp',
  'printable.cpp',
  'stage_clock.cpp',
  'trace.cpp',
  'unicode.cpp',
  'utf8.cpp',
  'vector_unit.cpp',
  'warning_log.cpp',
]}

sources += files('formatter.cpp')
