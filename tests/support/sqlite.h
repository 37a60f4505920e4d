#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>

namespace gnntrain::testing {

// Runs the statements on the database, which is made if there is none.
inline void run_sqlite(const std::filesystem::path& file, const std::string& statements) {
  sqlite3* opened = nullptr;
  sqlite3_open(file.c_str(), &opened);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database(opened, sqlite3_close);
  if (sqlite3_exec(opened, ("PRAGMA synchronous = OFF;" + statements).c_str(), nullptr, nullptr, nullptr) !=
      SQLITE_OK)
    throw std::runtime_error(sqlite3_errmsg(opened));
}

}  // namespace gnntrain::testing
