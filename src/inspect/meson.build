setup_units += {'inspect': [
  'column_roles.cpp',
  'config_text.cpp',
  'data_section.cpp',
  'link_section.cpp',
  'mentions.cpp',
  'node_section.cpp',
  'rows_section.cpp',
  'starter_config.cpp',
  'table_profile.cpp',
  'table_roles.cpp',
  'user_files.cpp',
]}
