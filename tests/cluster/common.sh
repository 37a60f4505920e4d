# shellcheck shell=bash
# What the tests here share. Source it with the checkout as the working directory.

source scripts/lib/install.sh
source tests/cluster/hosts.sh

skip() {
  echo "[skipped] $0: $1"
  exit 0
}

clean_up() {
  stop_hosts
  rm -rf "$scratch"
}

# begin PROGRAM ENTRY...
# Skips the test where it cannot run, and installs the entries. Then enters a new folder with a small graph and
# small.yaml, and puts the program on PATH as gnntrain.
begin() {
  local program
  program=$(readlink -e "${1:-}") || fail "there is no program '${1:-}'" "run $0 build/gnntrain"
  ((EUID == 0)) || skip "it needs root, for network namespaces"
  unshare --net --uts --mount true || skip "it may not make namespaces here"
  [[ $(ldd "$program") == *libmpi.so.40* ]] || skip "this build has no Open MPI"
  install_missing 'iproute2 ip' 'python3 python3' "${@:2}"
  scratch=$(mktemp -d)
  trap clean_up EXIT
  mkdir "$scratch/bin"
  ln -s "$program" "$scratch/bin/gnntrain"
  cd "$scratch" || exit
  unset "${!SLURM_@}" "${!GNNTRAIN_RANK@}"
  # Open MPI itself leaks, from plug-ins that it unloads.
  export PATH=$scratch/bin:$PATH CUDA_VISIBLE_DEVICES='' LSAN_OPTIONS=detect_leaks=0 XDG_CACHE_HOME=$scratch/cache
  gnntrain generate --nodes 600 --edges 6000 --features 12 --classes 4 --out graph >/dev/null
  cat >small.yaml <<'YAML'
data: {path: graph}
model: {hidden: 16}
sampler: {fanout: [4, 3]}
train: {epochs: 20, batch_size: 4, lr: 0.001}
output: {checkpoint_every: 25}
YAML
}

# wrong WHAT [LOG]
wrong() {
  echo "FAILED: $1" >&2
  if (($# > 1)); then cat "$2" >&2; fi
  exit 1
}

# expect_text LOG TEXT
expect_text() { grep -qF -- "$2" "$1" || wrong "$1 does not say '$2'" "$1"; }

# expect_status LOG STATUS COMMAND...
expect_status() {
  local status=0
  "${@:3}" >"$1" 2>&1 || status=$?
  ((status == $2)) || wrong "'${*:3}' ended with status $status, and not $2" "$1"
}

# wait_until LOG COMMAND...
# The limit only keeps a job that hangs from holding the test for ever.
wait_until() {
  local end=$((SECONDS + 300))
  until "${@:2}"; do
    ((SECONDS < end)) || wrong "'${*:2}' never came true" "$1"
    sleep 0.1
  done
}

# ranks_on HOST
ranks_on() {
  local process
  for process in $(processes_on "$1"); do
    if [[ $(cat "/proc/$process/comm" 2>/dev/null) == gnntrain ]]; then echo "$process"; fi
  done
}

no_rank_on() { [[ -z $(ranks_on "$1") ]]; }
