setup_units += {'train': [
  'checkpoint.cpp',
  'checkpointer.cpp',
  'learner.cpp',
  'outcome.cpp',
  'step_plan.cpp',
  'stop_signals.cpp',
  'trainer.cpp',
  'trainer_clock.cpp',
]}
