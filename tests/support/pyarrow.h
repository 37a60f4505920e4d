// Parquet and Feather files are written by pyarrow, as users' are. The tests themselves do not link Arrow.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "support/paths.h"
#include "support/scratch_folder.h"
#include "table/formats/columnar_module.h"

namespace gnntrain::testing {

// The Python in which scripts/build put pyarrow, or else the system's.
inline std::string python_command() {
  const std::filesystem::path own = source_folder() / ".tools/arrow/bin/python";
  return std::filesystem::exists(own) ? "'" + own.string() + "'" : "python3";
}

inline doctest::skip needs_pyarrow() {
  static const bool is_present =
      has_columnar_module() &&
      (python_command() != "python3" || std::system("python3 -c 'import pyarrow' 2>/dev/null") == 0);
  return doctest::skip(!is_present);
}

// Runs `code` in the folder, with pyarrow as `pa` and its Parquet module as `pq`.
inline void run_pyarrow(const ScratchFolder& folder, const std::string& code) {
  const std::string start =
      "import os, sys\nimport pyarrow as pa, pyarrow.parquet as pq\nos.chdir(sys.path[0])\n";
  const std::string command =
      python_command() + " '" + folder.write("_write.py", start + code).string() + "'";
  if (std::system(command.c_str()) != 0) throw std::runtime_error("pyarrow could not write a test's files");
}

}  // namespace gnntrain::testing
