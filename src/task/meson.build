units += {'task': [
  'assessment.cpp',
  'calibration.cpp',
  'decision.cpp',
  'diagnostics.cpp',
  'example_file.cpp',
  'example_steps.cpp',
  'held_labels.cpp',
  'label_scores.cpp',
  'leaks.cpp',
  'naive.cpp',
  'pair_file.cpp',
  'prediction_file.cpp',
  'queries.cpp',
  'schedule.cpp',
  'survey.cpp',
  'task.cpp',
  'task_config.cpp',
  'train_config.cpp',
  'trained_on.cpp',
  'training_loss.cpp',
]}

units += {'task/metrics': [
  'influence.cpp',
  'intervals.cpp',
  'metric.cpp',
  'scores.cpp',
]}

# The kinds of task. The folder NAME defines the TaskKind NAME_task, and may add others to `task_kinds`.
task_names = ['nodes', 'links', 'rows', 'timed', 'graphs']

task_kinds = []
foreach name : task_names
  subdir(name)
  task_kinds += name + '_task'
endforeach

configure_file(
  input: 'kinds.h.in',
  output: 'kinds.h',
  configuration: {'KINDS': ', '.join(task_kinds), 'ADDRESSES': '&' + ', &'.join(task_kinds)},
)
