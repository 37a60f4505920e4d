#!/usr/bin/env bash
# Trains tonight's model in slices of an hour. Publishes it only if output.require is met and it beats the
# model that is published now; otherwise the status is 5. With MARGIN=0.01 it need only be within that of it.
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

# Ends the script unless the comparison meets the bounds, or has one of the further statuses.
compare() {
  gnntrain eval "$1" --against "$2" "output.require={$3}"
  local status=$?
  [[ " 0 ${*:5} " == *" $status "* ]] && return
  ((status != 5)) || echo "nightly.sh: $latest stays as it is, since $4" >&2
  exit "$status"
}

if [[ -e $latest && ! $latest -ef $run ]]; then
  wins='comparisons.against.low: "> 0"'
  [[ -z ${MARGIN:-} ]] || wins="comparisons.against.gain: \">= -$MARGIN\""
  # A model of damaged data may win on those, so the published model must still work on them too.
  compare "$run" "$latest" "$wins, drift.is_large: \"< 1\"" "tonight's model is no better, or the data have drifted"
  # Status 3 says that none of the published model's examples is left to judge by.
  compare "$latest" "$run" "comparisons.against.gain: \"<= ${MARGIN:-0}\"" "tonight's model does worse on the earlier data" 3
fi
ln -sfn "$(basename "$run")" "$latest"
