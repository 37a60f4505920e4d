// The file that `prepare --examples` writes.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dataset/split.h"
#include "table/table_writer.h"

namespace gnntrain {

// Its columns are text, so that ids, labels and times are exact. The last is `split`. Nothing appears before
// `commit`.
class ExampleFile {
 public:
  // Throws ConfigError for a name of no format for tables, or if one of `inputs` would be replaced.
  ExampleFile(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);

  // Once, and then the rows, with a cell for each name.
  void start(const std::vector<std::string>& names);
  void add(std::vector<std::string> cells, Split side);

  // Returns the number of rows.
  std::size_t commit();

 private:
  void flush();

  std::unique_ptr<TableWriter> table_;
  std::vector<OutputColumn> columns_;
  std::size_t rows_ = 0;
};

}  // namespace gnntrain
