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

# run_tests FOLDER [DOCTEST_OPTION...]
# With `also_run` set, that command's pytest cases follow and are counted too.
# `slowness` multiplies the time that the tests may take.
# Closes with the number of test cases that passed, failed and were skipped.
run_tests() {
  local folder=$1 status=0
  local log=$folder/test-output.txt options=("${@:2}")
  compile "$folder" meson-test-prereq
  meson test -C "$folder" --no-rebuild --verbose --timeout-multiplier "${slowness:-1}" \
    --test-args="${options[*]@Q}" | tee "$log" || status=$?
  if [[ -n ${also_run:-} ]]; then "$also_run" | tee -a "$log" || status=$?; fi

  local passed failed skipped
  read -r passed failed skipped < <(awk '
    /^\[doctest\] test cases:/ { passed += $6; failed += $9 }
    /^\[skipped\] / { ++skipped }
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
