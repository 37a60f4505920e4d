#!/usr/bin/env bash
# Trains tonight's model in slices of an hour, and publishes it only if output.require is met.
set -u
if (($# < 2)); then
  echo "usage: nightly.sh CONFIG RUNS_FOLDER [KEY=VALUE ...]" >&2
  exit 2
fi
run=$2/$(date +%F)

# Bash handles a signal at once only while it waits for a job in the background.
trap 'kill -TERM $! 2>/dev/null; wait; exit 75' INT TERM
status=75
while ((status == 75)); do
  gnntrain "$1" --resume "output.dir=$run" "train.max_time=${SLICE:-1h}" "${@:3}" &
  wait $!
  status=$?
  # Anything that should happen between slices goes here.
done

((status == 0)) || exit "$status"
ln -sfn "$(basename "$run")" "$2/latest"
