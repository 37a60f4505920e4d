units += {'task/links': [
  'link_batches.cpp',
  'link_checks.cpp',
  'link_decoder.cpp',
  'link_examples.cpp',
  'link_head.cpp',
  'link_predictions.cpp',
  'link_ranker.cpp',
  'link_scores.cpp',
  'link_split.cpp',
  'link_task.cpp',
  'links.cpp',
]}
