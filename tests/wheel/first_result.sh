#!/usr/bin/env bash
# As a new user: installs gnntrain into a fresh virtual environment, then trains the quickstart and a config of
# Parquet files in an empty folder.
#   first_result.sh [--self-contained] WHEEL_OR_URL
# --self-contained also checks that the system gives it no more than the C and C++ libraries and zlib.
set -euo pipefail

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
python3 -m venv "$home/venv"
mkdir "$home/empty"
cd "$home/empty"
PATH=$home/venv/bin:$PATH

check() {
  "${@:2}" || { echo "first_result.sh: it is not so that $1" >&2 && exit 1; }
}

# scores_above RUN ACCURACY
scores_above() {
  python -c 'import json, sys; sys.exit(json.load(open(sys.argv[1]))["test"]["accuracy"] <= float(sys.argv[2]))' \
    "$1/result.json" "$2"
}

now() { date +%s%3N; }

start=$(now)
pip install --quiet "${@: -1}"
installed=$(now)
export XDG_CACHE_HOME=$home/cache
gnntrain "$home/venv/share/gnntrain/configs/quickstart.yaml" --quiet
echo "From pip install to the quickstart's result: $(($(now) - start)) ms, of which pip took $((installed - start))."
check "the quickstart learns" scores_above runs/quickstart 0.6
check "the command is the program itself" test "$(head -c 4 "$(command -v gnntrain)" | tail -c 3)" = ELF
check "no pyarrow is installed" python -c 'import importlib.util, sys; sys.exit(bool(importlib.util.find_spec("pyarrow")))'

# Embeddings in Parquet, and then a model that reads them.
gnntrain predict runs/quickstart --embeddings --out vectors.parquet --quiet
gnntrain prepare runs/quickstart/config.yaml --examples labels.parquet --quiet
cat >parquet.yaml <<CONFIG
data:
  nodes: {path: vectors.parquet, join: [labels.parquet], label: label, split: split}
  edges: $home/venv/share/gnntrain/datasets/debian/edges.csv.gz
train: {epochs: 2}
CONFIG
gnntrain parquet.yaml --quiet
check "the Parquet config learns" scores_above runs/parquet 0.6
check "the module evaluates" python -c 'import gnntrain; assert gnntrain.evaluate("runs/parquet")["test"]["accuracy"] > 0.6'

status=0
gnntrain absent.yaml 2>/dev/null || status=$?
check "a missing config gives status 2" test "$status" = 2

if [[ $1 == --self-contained ]]; then
  check "there is no compiler" test -z "$(command -v cc c++ gcc || true)"
  foreign=$(ldd "$home/venv/bin/gnntrain" "$home"/venv/libexec/gnntrain/gnntrain-*.so | grep -F '=>' |
    grep -vE "=> $home/venv/|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z|cublasLt)\.so" || true)
  check "the wheel carries its libraries: $foreign" test -z "$foreign"
fi

pip uninstall --quiet --yes gnntrain
check "uninstalling leaves no file" test -z "$(find "$home/venv" -path '*/gnntrain*' -type f)"
