#include "dataset/formats/number_table.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "dataset/target_labels.h"
#include "table/open_table.h"

namespace gnntrain {
namespace {

// Calls `take(i, value)` for each row of the block; it returns whether the value is `wanted`.
template <class Take>
void read_column(const Table& table, const RowBlock& block, std::size_t column,
                 FunctionRef<std::string()> wanted, const Take& take) {
  std::vector<double> values(block.size());
  const std::size_t count = block.numbers(column, DecimalMark::point, values);
  for (std::size_t i = 0; i < block.size(); ++i) {
    if (i < count && take(i, values[i])) continue;
    throw DataError(table.place(block.first_row() + i),
                    fmt::format("{} has {}, which is not {}", table.describe(column),
                                quote(block.texts(column)[i]), wanted()),
                    "correct the value, or download the data set again");
  }
}

void read_numbers(const Table& table, const RowBlock& block, std::size_t column, std::size_t limit,
                  std::uint32_t* out, std::uint32_t first) {
  const auto wanted = [&] { return fmt::format("a whole number from {} to {}", first, first + limit - 1); };
  read_column(table, block, column, wanted, [&](std::size_t i, double value) {
    value -= first;
    if (!(value >= 0 && value < static_cast<double>(limit))) return false;
    out[i] = static_cast<std::uint32_t>(value);
    return out[i] == value;
  });
}

// Calls `resize(rows)` to make room, and then `read(block)` on several threads at once.
void read_blocks(const Table& table, FunctionRef<void(std::size_t)> resize,
                 FunctionRef<void(const RowBlock&)> read) {
  resize(table.expected_rows());
  resize(0);
  table.scan_waves([&](Wave wave) {
    resize(end_row(wave));
    parallel_for(wave.size(), [&](std::size_t i) { read(*wave[i]); });
  });
}

class WithoutLastColumn final : public TableView {
 public:
  explicit WithoutLastColumn(SharedTable table)
      : TableView(std::move(table)), names_(whole().names().begin(), whole().names().end() - 1) {}

  const std::vector<std::string>& names() const override { return names_; }
  std::size_t stored_width() const override { return names_.size(); }
  std::size_t expected_rows() const override { return whole().expected_rows(); }
  void scan_waves(FunctionRef<void(Wave)> visit) const override { whole().scan_waves(visit); }

 private:
  std::vector<std::string> names_;
};

SharedTable without_closing_commas(const SharedTable& table) {
  const std::size_t width = table->names().size();
  if (width < 2) return table;
  bool is_empty = true;
  const auto look = [&](const RowBlock& block) {
    is_empty = is_empty && std::ranges::all_of(block.texts(width - 1), &std::string_view::empty);
  };
  head_of(table, 1)->scan(look);
  if (is_empty) table->scan(look);
  if (!is_empty) return table;
  spdlog::warn("{}: every line ends in a comma, which is taken to make no column", table->file());
  return std::make_shared<WithoutLastColumn>(table);
}

}  // namespace

SharedTable open_layout_table(const std::filesystem::path& path, bool has_header, char separator) {
  TableConfig config;
  config.path = {path};
  config.format.header = has_header;
  config.format.separator = separator;
  TableHints hints;
  hints.section = "data.nodes";
  return open_table(config, hints);
}

SharedTable open_bare_table(const std::filesystem::path& path) {
  return without_closing_commas(open_layout_table(path, false, ','));
}

SharedTable open_label_table(const std::filesystem::path& path) {
  const SharedTable table = open_layout_table(path, false, ',');
  return table->names().size() == 2 ? without_closing_commas(table) : table;
}

SharedTable open_number_columns(const std::filesystem::path& path, std::size_t width) {
  SharedTable table = open_bare_table(path);
  const std::size_t found = table->names().size();
  if (found == width || found == 0) return table;
  throw DataError({path.string()}, fmt::format("there are {} columns, but the layout has {}", found, width),
                  "separate cells by commas, and write no header or row numbers");
}

void check_row_count(const std::string& file, std::size_t found, std::size_t listed, std::string_view what) {
  if (found == listed) return;
  throw DataError({file}, fmt::format("there are {} rows, but the data set lists {} {}", found, listed, what),
                  "download the data set again, or correct the count");
}

void append_numbers(const Table& table, const RowBlock& block, std::size_t column, std::size_t limit,
                    Array<std::uint32_t>& out, std::uint32_t first) {
  out.resize(out.size() + block.size());
  read_numbers(table, block, column, limit, out.end() - block.size(), first);
}

EdgeList read_edge_columns(const Table& table, std::size_t source_count, std::size_t target_count,
                           std::uint32_t first) {
  EdgeList edges;
  const auto resize = [&](std::size_t rows) {
    edges.sources.resize(rows);
    edges.targets.resize(rows);
  };
  read_blocks(table, resize, [&](const RowBlock& block) {
    read_numbers(table, block, 0, source_count, &edges.sources[block.first_row()], first);
    read_numbers(table, block, 1, target_count, &edges.targets[block.first_row()], first);
  });
  if (edges.sources.empty()) spdlog::warn("{}: there are no edges", table.file());
  return edges;
}

ClassLabels read_class_column(const Table& table, std::size_t column) {
  Array<double> values;
  const auto wanted = [] { return std::string("a class number"); };
  const auto resize = [&](std::size_t rows) { values.resize(rows); };
  read_blocks(table, resize, [&](const RowBlock& block) {
    read_column(table, block, column, wanted, [&](std::size_t i, double value) {
      values[block.first_row() + i] = value;
      return std::isnan(value) || (std::isfinite(value) && value == std::floor(value));
    });
  });
  return class_labels(values, table.file());
}

ClassLabels read_label_table(const Table& table, bool numeric) {
  std::vector<std::size_t> columns(table.names().size());
  if (!numeric && columns.size() <= 1) return read_class_column(table, 0);
  check_label_columns(columns.size(), numeric, table.file());
  std::iota(columns.begin(), columns.end(), std::size_t{0});
  TargetReader reader(table, std::move(columns), DecimalMark::point);
  table.scan([&](const RowBlock& block) { reader.add(block); });
  return reader.finish();
}

DenseFeatures read_matrix(const Table& table) {
  const std::size_t width = table.names().size();
  Array<float> floats;
  const auto wanted = [] { return std::string("a finite float32"); };
  const auto resize = [&](std::size_t rows) { floats.resize(rows * width); };
  read_blocks(table, resize, [&](const RowBlock& block) {
    float* out = &floats[block.first_row() * width];
    for (std::size_t column = 0; column < width; ++column) {
      read_column(table, block, column, wanted, [&](std::size_t i, double value) {
        return std::isfinite(out[i * width + column] = static_cast<float>(value));
      });
    }
  });
  return {width, std::move(floats)};
}

}  // namespace gnntrain
