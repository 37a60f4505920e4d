# The quickstart with a learning rate that warms up and then falls, and with clipped gradients.
extends: quickstart.yaml

train:
  lr: 0.01                    # the peak
  warmup_steps: 30            # about one epoch
  lr_schedule: cosine         # or linear; it spans train.epochs
  min_lr: 0.0001
  clip_norm: 1.0              # of all gradients together
