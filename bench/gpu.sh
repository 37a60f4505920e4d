#!/usr/bin/env bash
# Checks and times gnntrain on this host's first GPU, and installs nothing. `bench/gpu.sh --help` lists the parts.
set -euo pipefail

bench=$(dirname "$(readlink -f "$0")")
python=${PYTHON:-python3}
if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
  printf '%s: error: %s is not Python 3.10 or newer\n  fix: set PYTHON to one that is\n' "$0" "$python" >&2
  exit 1
fi
PYTHONUNBUFFERED=1 PYTHONPATH=$bench${PYTHONPATH:+:$PYTHONPATH} exec "$python" -m gpu "$@"
