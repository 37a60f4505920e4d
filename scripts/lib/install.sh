# shellcheck shell=bash
# Finds or installs what the scripts need. Source it with the checkout as the working directory.

# Each entry is a Debian package, then the command, <header> or Python module that shows it is present,
# so that a machine which has everything needs neither apt nor root.
# shellcheck disable=SC2034
{
  build_needs=(
    'g++ c++'
    'ninja-build ninja'
    'pkg-config pkg-config'
    'ccache ccache'
    'scdoc scdoc'
    'libarchive-dev <archive.h>'
    'libcli11-dev <CLI/CLI.hpp>'
    'libeigen3-dev <eigen3/Eigen/Core>'
    'libexpat1-dev <expat.h>'
    'libfmt-dev <fmt/core.h>'
    'libhwy-dev <hwy/highway.h>'
    'libicu-dev <unicode/ubrk.h>'
    'libspdlog-dev <spdlog/spdlog.h>'
    'libsqlite3-dev <sqlite3.h>'
    'libtbb-dev <oneapi/tbb.h>'
    'libxxhash-dev <xxhash.h>'
    'libyaml-cpp-dev <yaml-cpp/yaml.h>'
    'libzstd-dev <zstd.h>'
    'nlohmann-json3-dev <nlohmann/json.hpp>'
    'zlib1g-dev <zlib.h>'
  )
  test_needs=("${build_needs[@]}" 'doctest-dev <doctest/doctest.h>' 'libboost-context-dev <boost/context/fiber.hpp>')
  lint_needs=(
    "${test_needs[@]}"
    'git git'
    'clang-format-14 clang-format-14'
    'clang-tidy-22 clang-tidy-22'
    'shellcheck shellcheck'
  )
}

arrow_version=26.0.1
# shellcheck disable=SC2034
python_test_needs=(pandas==3.1.1 polars==2.1.0 "pyarrow==$arrow_version" pytest==9.2.0)

# fail CAUSE FIX
fail() {
  printf '%s: error: %s\n  fix: %s\n' "$0" "$1" "$2" >&2
  exit 1
}

is_present() {
  case $1 in
    '<'*) printf '#if !__has_include(%s)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -x c++ - ;;
    python:*) python3 -c "import ${1#python:}" ;;
    *) command -v "$1" ;;
  esac &>/dev/null
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  is_present apt-get || return
  if ((EUID != 0)); then
    is_present sudo && sudo true || return
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing $*" >&2
  # One unreachable repository fails the update, though the others may have all that is wanted.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install --yes --no-install-recommends "$@" >&2
}

# install_missing ENTRY...
install_missing() {
  local entry missing=()
  for entry in "$@"; do
    is_present "${entry#* }" || missing+=("${entry%% *}")
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}" ||
    fail "these packages are missing and could not be installed: ${missing[*]}" \
      "as root, run 'apt-get install ${missing[*]}', or install your system's equivalents"
}

# install_python_tools NAME REQUIREMENT...
# Keeps the PyPI packages in .tools/NAME, and puts their commands first on PATH.
install_python_tools() {
  local folder
  folder=$(readlink -m ".tools/$1")
  shift
  # The folder is in the stamp because a virtual environment does not survive a move.
  local stamp="$folder $*"
  if [[ ! -x $folder/bin/python || $(cat "$folder/stamp" 2>/dev/null) != "$stamp" ]]; then
    install_missing 'python3-venv python:ensurepip'
    echo "Installing $* in $folder" >&2
    python3 -m venv --clear "$folder"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2 ||
      fail "pip could not install $*" "check that pip can reach a package index, and run this again"
    echo "$stamp" >"$folder/stamp"
  fi
  PATH=$folder/bin:$PATH
}

# Leaves a `meson` on PATH that is as new as meson.build asks.
install_meson() {
  local oldest=1.7
  if ! is_present meson || ! printf '%s\n' "$oldest" "$(meson --version)" | sort --version-sort --check=quiet; then
    install_python_tools meson "meson>=$oldest,<2"
  fi
}

# Prints a folder that holds a parquet.pc. Debian 12 has no Apache Arrow, but Arrow's own wheel carries the
# C++ libraries and their headers, which need no Python.
install_arrow() {
  local version=$arrow_version folder
  install_python_tools arrow --no-deps --no-compile --only-binary=:all: "pyarrow==$version"
  folder=$(echo "$(readlink -m .tools)"/arrow/lib/python*/site-packages/pyarrow)
  ln -sf "$folder"/libarrow.so.* "$folder/libarrow.so"
  ln -sf "$folder"/libparquet.so.* "$folder/libparquet.so"
  cat >"$folder/parquet.pc" <<PC
carried_files=$(cd "$folder" && echo lib{arrow,parquet}.so.* "../pyarrow-$version".dist-info/licenses/*)
carried_from=\${pcfiledir}

Name: parquet
Description: Apache Arrow and Parquet, from the pyarrow wheel
Version: $version
Cflags: -I\${pcfiledir}/include
Libs: -L\${pcfiledir} -lparquet -larrow
PC
  echo "$folder"
}
