#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "dataset/data_config.h"
#include "dataset/split.h"
#include "encode/column_encoder.h"
#include "io/input_log.h"
#include "table/column_cells.h"
#include "table/readings.h"
#include "table/row_filter.h"
#include "table/table_views.h"
#include "table/values.h"

namespace gnntrain {

// Consecutive rows of one file: a part, or some of a large one.
struct RowPiece {
  std::size_t file = 0;
  TablePart part;
  std::size_t first = 0;  // In the file.
  std::size_t end = 0;
  std::uint64_t rows_before = 0;             // In the earlier files that the same key names.
  std::array<std::uint64_t, 4> counts = {};  // By side.
  std::vector<std::size_t> left_out;         // Rows of the file that are on no side after all, ascending.

  std::uint64_t on(Split side) const { return counts[static_cast<std::size_t>(side)]; }
};

// Files may order their columns differently.
struct RowColumns {
  std::optional<ColumnSource> label;  // Unless labels are done without.
  std::optional<std::size_t> group;
  std::optional<std::size_t> id;
  std::vector<std::size_t> nodes;
  std::vector<ColumnSource> features;
};

// A block, with an entry in each array for each of its rows.
struct RowChunk {
  const Table& table;
  const RowColumns& columns;
  const RowBlock& block;
  std::span<const Split> sides;               // `none` outside the piece, and without a label that is needed.
  std::span<const std::string_view> classes;  // One of these two is empty, or both.
  std::span<const double> numbers;
};

std::uint64_t group_key(std::string_view cell);

struct RowFile {
  std::filesystem::path path;
  Split side = Split::none;  // With none, data.split decides.
};

// Each file once, side after side. A file, or a copy of it, counts for the last side that names it, so that a
// pattern for training cannot take in the test. Throws ConfigError if that leaves none to train on, and
// `needs_training`.
std::vector<RowFile> list_row_files(const RowsConfig& rows, bool needs_training);

// The files of `data.rows`, and their columns. Once those are typed, any number of threads may read at
// once. Every fault is a DataError.
class RowSource {
 public:
  // For a trained model, files that hold only training rows are left out.
  RowSource(const DataRequest& data, std::uint64_t seed);

  // One of these comes next. The first reads all files that have training rows.
  void type_features();
  void type_features_as(const Encoding& fitted);

  const RowsConfig& config() const { return config_; }
  // Whether data.split divides some of the files.
  bool divides_files() const { return std::ranges::count(files_, Split::none, &File::side) > 0; }
  const std::vector<FeatureColumn>& features() const { return features_; }
  const std::vector<std::string>& feature_names() const { return names_; }
  const Readings& readings() const { return readings_; }
  std::size_t file_count() const { return files_.size(); }
  const std::filesystem::path& path(std::size_t file) const { return files_[file].path; }
  // Of a row once it is encoded. A set counts as one value.
  std::size_t row_bytes() const;

  // In the order of the files, and small enough for the shuffle buffer. Their rows are not yet counted by
  // side.
  std::vector<RowPiece> cut() const;
  void scan(const RowPiece& piece, FunctionRef<void(const RowChunk&)> visit) const;
  // Of the cells of a file's first rows.
  std::uint64_t hash_of_head(std::size_t file) const;
  // Throws if a file that is opened anew for each read is no longer what it was at first.
  void check_unchanged() const;

 private:
  struct File : RowFile {
    InputStamp stamp;
    mutable SharedTable table;  // If it may stay open.
    mutable bool is_kept_open = false;
    std::shared_ptr<std::mutex> mutex = std::make_shared<std::mutex>();
  };

  // `in_pieces` says that it will be read in more pieces than it has parts.
  SharedTable open(std::size_t file, bool in_pieces = false) const;
  SharedTable stack_files(bool only_for_training) const;
  void find_markers(const Table& table, std::span<const std::string> trained);
  void keep_typed(const Table& table, const std::vector<FeatureColumn>& columns);
  RowColumns find_columns(const Table& table) const;
  Split draw_side(std::uint64_t key) const;

  RowsConfig config_;
  SplitConfig shares_;
  RandomKey split_stream_;
  bool needs_labels_;
  bool numeric_labels_;
  TableHints hints_;
  std::vector<File> files_;
  std::optional<RowFilter> filter_;
  LabelMarkers markers_;
  std::vector<FeatureColumn> features_;
  std::vector<std::string> names_;
  Readings readings_;
  DecimalMark label_mark_ = DecimalMark::point;
};

}  // namespace gnntrain
