#!/usr/bin/env bash
# Trains tonight's model in slices of an hour. Publishes it only if output.require is met and it beats the
# model that is published now; otherwise the status is 5.
set -u
if (($# < 2)); then
  echo "usage: nightly.sh CONFIG RUNS_FOLDER [KEY=VALUE ...]" >&2
  exit 2
fi
run=$2/${NIGHT:-$(date +%F)}
latest=$2/latest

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

if [[ -e $latest && ! $latest -ef $run ]]; then
  # A model of damaged data may win on those, so the published model must still work on them too.
  gnntrain eval "$run" --against "$latest" \
    'output.require={comparisons.against.low: "> 0", drift.is_large: "< 1"}' || exit
  # Nor may it do worse on the published model's data. Status 3 says that none of those is left to judge by.
  gnntrain eval "$latest" --against "$run" 'output.require={comparisons.against.gain: "<= 0"}'
  status=$?
  ((status == 0 || status == 3)) || exit "$status"
fi
ln -sfn "$(basename "$run")" "$latest"
