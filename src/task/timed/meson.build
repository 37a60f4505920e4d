units += {'task/timed': [
  'candidates.cpp',
  'history.cpp',
  'kept_figures.cpp',
  'labelled_task.cpp',
  'own_edges.cpp',
  'pair_batches.cpp',
  'pair_history.cpp',
  'ranking_task.cpp',
  'timed_batches.cpp',
  'timed_checks.cpp',
  'timed_head.cpp',
  'timed_inputs.cpp',
  'timed_kinds.cpp',
  'timed_recipe.cpp',
  'timed_task.cpp',
]}

task_kinds += 'timed_nodes_task'
