# shellcheck shell=bash
# Configures, builds and tests through Meson. Source it with the checkout as the working directory.

source scripts/lib/install.sh

jobs=${JOBS:-$(nproc)}

# Lets checkouts in different folders share compiled files.
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD}
# Without these, ccache keeps nothing that was built with a precompiled header.
export CCACHE_SLOPPINESS=${CCACHE_SLOPPINESS:-pch_defines,time_macros}

# The CUDA Toolkit does not put itself on PATH.
is_present nvcc || PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

# configure FOLDER [OPTION...]
# Configures every time, so that a newly installed library or another Meson is noticed.
configure() {
  local output arrow options=("$@")
  install_meson
  if [[ ${GNNTRAIN_INSTALL_ARROW:-yes} != no ]] && ! pkg-config --exists parquet; then
    if arrow=$(install_arrow); then
      options+=("-Dpkg_config_path=$arrow${PKG_CONFIG_PATH:+,${PKG_CONFIG_PATH//:/,}}")
    else
      echo "Building without Parquet and Feather. GNNTRAIN_INSTALL_ARROW=no skips this attempt." >&2
    fi
  fi
  if [[ ${GNNTRAIN_INSTALL_MPI:-yes} != no ]] && ! { pkg-config --exists ompi-c && is_present mpirun; }; then
    apt_install libopenmpi-dev openmpi-bin ||
      echo "Open MPI could not be installed. GNNTRAIN_INSTALL_MPI=no skips this attempt." >&2
  fi
  if ! output=$(meson setup --reconfigure --clearcache "${options[@]}" 2>&1); then
    echo "$output" >&2
    fail "Meson could not configure $1/" "see its message above; removing $1/ starts afresh"
  fi
}

# compile FOLDER TARGET...
compile() {
  ninja -C "$1" -j "$jobs" "${@:2}" >&2
}

# run_share FOLDER FIRST LAST [DOCTEST_OPTION...]
# Runs those of the chosen test cases, and prints their output in one piece.
run_share() {
  local output status=0
  # glibc then fills new and freed memory, so that reading either shows.
  output=$(cd "$1" && MALLOC_PERTURB_=165 timeout --foreground "${slowness:-1}h" \
    tests/gnntrain-tests "${@:4}" "--first=$2" "--last=$3" 2>&1) || status=$?
  flock "$1" cat <<<"$output"$'\n'"Test cases $2 to $3 ended with status $status, in $SECONDS s."
  ((status == 0))
}
export -f run_share

# run_tests FOLDER [DOCTEST_OPTION...]
# Most test cases keep only one core busy, so `jobs` processes take shares of them in turn.
# With `also_run` set, that command's pytest cases follow and are counted too.
# `slowness` is the number of hours that a share may take.
# Closes with the number of test cases that passed, failed and were skipped.
run_tests() {
  local folder=$1 status=0 share=25 count first
  local log=$folder/test-output.txt options=("${@:2}")
  compile "$folder" meson-test-prereq
  count=$("$folder/tests/gnntrain-tests" "${options[@]}" --count | sed -n 's/.* current filters: //p')
  for ((first = 1; first <= ${count:-0}; first += share)); do
    printf '%s\0' "$folder" "$first" "$((first + share > count ? count : first + share - 1))" "${options[@]}"
  done | xargs --null --no-run-if-empty --max-procs="$jobs" --max-args="$((3 + ${#options[@]}))" \
    bash -c 'run_share "$@"' run_share | tee "$log" | sed --unbuffered -E '/^(\[doctest\]|=+$)/d' || status=$?
  if [[ -n ${also_run:-} ]]; then "$also_run" | tee -a "$log" || status=$?; fi

  local passed failed skipped
  read -r passed failed skipped < <(awk '
    # doctest counts the cases outside a share as passed, and also those that a crash kept from running.
    /^\[doctest\] test cases:/ { own_failed = $9; failed += $9; has_totals = 1 }
    /^Test cases [0-9]+ to [0-9]+ ended with status / {
      if (has_totals && $9 + 0 <= 1) passed += $5 - $3 + 1 - own_failed
      has_totals = 0
    }
    /^\[skipped\] / && !seen[$0]++ { ++skipped }
    /^=+ .* in [0-9.]+s.* =+$/ {
      for (i = 3; i < NF; ++i) {
        if ($i ~ /^passed/) passed += $(i - 1)
        if ($i ~ /^(failed|error)/) failed += $(i - 1)
        if ($i ~ /^skipped/) skipped += $(i - 1)
      }
    }
    END { print passed + 0, failed + 0, skipped + 0 }' "$log")
  # A sanitizer, a kill or a timeout stops doctest before it can count the test that was running.
  if ((status != 0 && failed == 0)); then failed=1; fi
  if ((skipped > 0)) && [[ -z ${GNNTRAIN_TEST_DATA:-} ]]; then
    echo "Tests on public data sets were skipped: set GNNTRAIN_TEST_DATA to the folder that holds them."
  fi
  if ((passed + failed == 0)); then echo "No test ran: check the filter." >&2; fi
  echo "$passed passed, $failed failed, $skipped skipped"
  ((passed > 0 && failed == 0))
}
