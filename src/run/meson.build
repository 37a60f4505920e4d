setup_units += {'run': [
  'rank_agreement.cpp',
  'run_folder.cpp',
  'run_record.cpp',
  'saved_run.cpp',
]}
