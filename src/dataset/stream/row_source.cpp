#include "dataset/stream/row_source.h"

#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "dataset/first_row.h"
#include "encode/column_transform.h"
#include "encode/saved_columns.h"
#include "io/compression.h"
#include "io/file.h"
#include "io/table_files.h"
#include "table/column_cells.h"
#include "table/column_claims.h"
#include "table/open_table.h"
#include "table/partitions.h"

namespace gnntrain {
namespace {

constexpr const char* kSection = "data.rows";
constexpr std::size_t kFirstRows = 16'000;

// Lists of whole numbers are ids.
bool has_fractions(const Table& table, std::size_t column) {
  bool found = false;
  table.scan([&](const RowBlock& block) {
    for (const std::string_view cell : block.texts(column)) found |= cell.find('.') != std::string_view::npos;
  });
  return found;
}

// What `auto` leaves open for rows.
void settle_column(FeatureColumn& column, const Table& table) {
  FeatureConfig& config = column.config;
  column.is_flag = false;
  if (config.type == FeatureType::number || config.type == FeatureType::date) config.missing = Missing::mean;
  if (config.type != FeatureType::vector) return;
  const bool are_ids = !has_fractions(table, column.index);
  if (!are_ids) {
    config.missing = Missing::mean;
    return;
  }
  config.type = FeatureType::set;
  spdlog::warn("{}: {} holds lists, and is a set; give it the type vector in data.rows.features if it is one",
               table.file(), table.describe(column.index));
}

// Sets a row's class or number, and clears its side if it has neither.
void read_labels(const ColumnSource& label, const RowBlock& block, const LabelMarkers& markers,
                 bool is_numeric, std::optional<double> threshold, std::span<Split> sides,
                 std::vector<std::string_view>& classes, std::vector<double>& numbers) {
  if (is_numeric || threshold) {
    numbers.resize(block.size());

    const std::size_t count = markers.numbers(block, label.column.index, label.column.mark, numbers);
    if (count < block.size()) {
      label.refuse(block.first_row() + count,
                   fmt::format("has {}, which is no number", quote(block.texts(label.column.index)[count])),
                   "correct the cell, or list it in data.rows.unlabelled");
    }
    for (std::size_t row = 0; row < block.size(); ++row)
      numbers[row] = prepare_value(numbers[row], label, block, row);
  }
  classes.resize(is_numeric ? 0 : block.size());
  if (numbers.empty()) std::ranges::copy(block.texts(label.column.index), classes.begin());
  for (std::size_t row = 0; row < block.size(); ++row) {
    if (numbers.empty() ? markers.has(classes[row]) : std::isnan(numbers[row])) sides[row] = Split::none;
    if (threshold) classes[row] = numbers[row] >= *threshold ? "1" : "0";
  }
  if (threshold) numbers.clear();
}

std::uintmax_t size_of(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::file_size(file, ignored);
}

// Or a copy of it.
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  return one == other ||
         (!archive_of(one) && !archive_of(other) && MappedFile(one).text() == MappedFile(other).text());
}

}  // namespace

std::uint64_t group_key(std::string_view cell) { return XXH3_64bits(cell.data(), cell.size()); }

std::vector<RowFile> list_row_files(const RowsConfig& rows, bool needs_training) {
  std::vector<RowFile> files;
  std::multimap<std::uintmax_t, RowFile> later;  // By size.
  for (const auto& [paths, side] : {std::pair{&rows.test, Split::test},
                                    {&rows.val, Split::val},
                                    {&rows.train, Split::train},
                                    {&rows.path, Split::none}}) {
    if (paths->empty()) continue;
    const std::vector<std::filesystem::path> named = table_files(*paths);
    std::set<std::filesystem::path> seen;
    std::vector<RowFile> own;
    for (const std::filesystem::path& file : named) {
      const auto [first, end] = later.equal_range(size_of(file));
      const auto same =
          std::find_if(first, end, [&](const auto& other) { return is_same_file(file, other.second.path); });
      if (same != end) {
        spdlog::warn("{}: this is also the {} file {}, and is used as that alone", file.string(),
                     same->second.side == Split::test ? "test" : "validation",
                     same->second.path.filename().string());
      } else if (!seen.insert(file).second) {
        spdlog::warn("{}: data.rows names this file more than once, and it is read once", file.string());
      } else {
        own.push_back({file, side});
      }
    }
    if (own.empty() && side == Split::train && needs_training) {
      throw ConfigError(
          rows.origin.of("train"),
          fmt::format("every file of data.rows.train is also held out, such as {}", named[0].string()),
          "give each side files of its own, or put all in data.rows.path");
    }
    for (const RowFile& file : own) later.emplace(size_of(file.path), file);
    files.insert(files.begin(), own.begin(), own.end());
  }
  return files;
}

RowSource::RowSource(const DataRequest& data, std::uint64_t seed)
    : config_(data.rows.value()),
      shares_(data.use.trains_on_all ? SplitConfig{1, 0} : data.split.value_or(SplitConfig())),
      split_stream_(random_stream(seed, Purpose::split)),
      needs_labels_(data.use.needs_labels),
      numeric_labels_(data.use.numeric_labels),
      hints_{kSection, {}, judge_node_row} {
  const TypeEncoding* saved = data.use.saved != nullptr ? data.use.saved->own.get() : nullptr;
  const bool divides_training = data.split && !config_.train.empty() && needs_labels_;
  if (saved != nullptr && !data.use.resumes && !divides_training &&
      !(config_.val.empty() && config_.test.empty()))
    config_.train.clear();
  if (needs_labels_) expect_column(hints_, config_.label.value());
  for (const auto& [column, type] : config_.nodes) expect_column(hints_, column);
  expect_features(hints_, config_, saved);
  expect_conditions(hints_, config_);
  std::vector<std::filesystem::path> paths;
  for (RowFile& file : list_row_files(config_, true)) {
    if (divides_training && file.side == Split::train) file.side = Split::none;
    if (data.use.trains_on_all && file.side != Split::none) file.side = Split::train;
    files_.push_back({file, InputStamp::of(InputKind::file, archive_of(file.path).value_or(file.path))});
    paths.push_back(file.path);
  }
  for (const std::string& column : partition_columns(paths)) hints_.names.push_back(column);

  const SharedTable all = stack_files(false);
  bool has_rows = false;
  head_of(all, 1)->scan([&](const RowBlock&) { has_rows = true; });
  if (!has_rows)
    throw DataError({files_[0].path.string()}, "there are no rows", "check that the files are complete");
  if (!config_.where.empty()) filter_.emplace(*head_of(all, kFirstRows), config_, kSection);
  markers_ = LabelMarkers(config_.unlabelled);
  if (needs_labels_ && !numeric_labels_ && !config_.threshold) find_markers(*all, data.trained_classes());
}

SharedTable RowSource::stack_files(bool only_for_training) const {
  const auto count = std::ranges::count_if(files_, [&](const File& file) {
    return !only_for_training || file.side == Split::train || file.side == Split::none;
  });
  return stack_tables(
      static_cast<std::size_t>(count), [this](std::size_t file) { return open(file); },
      StackedColumns::first);
}

// The first rows say what the classes are like, unless they are all of one.
void RowSource::find_markers(const Table& table, std::span<const std::string> trained) {
  const std::size_t column = find_column(table, config_.label.value(), kSection, "label");
  StringIndex labels;
  std::size_t classes = 0;
  struct Enough : std::exception {};
  try {
    table.scan([&](const RowBlock& block) {
      for (const std::string_view cell : block.texts(column)) {
        const std::size_t before = labels.size();
        classes += labels.add(cell) == before && !markers_.has(cell) ? 1 : 0;
      }
      if (block.first_row() >= kFirstRows && (classes > 1 || !trained.empty())) throw Enough();
    });
  } catch (const Enough&) {
    spdlog::debug("the first rows have {} classes", classes);
  }
  const std::vector<std::string> values = sort_values(labels).strings;
  const KnownValues known(trained);
  markers_ = LabelMarkers(config_.unlabelled, values, trained.empty() ? nullptr : &known);
  markers_.warn_of_doubts(values, table, column, kSection);
}

void RowSource::type_features() {
  const SharedTable table = filter_rows(stack_files(true), config_, kSection);
  const std::string section = kSection;
  ColumnClaims claims(*table, section);
  claims.claim(config_.label.value(), "label");
  std::vector<FeatureColumn> columns = claims.claim_features(config_);
  if (!config_.features) {
    const RowColumns others = find_columns(*table);
    std::erase_if(columns, [&](const FeatureColumn& column) {
      return column.index == others.group || column.index == others.id ||
             std::ranges::count(others.nodes, column.index) > 0;
    });
  }
  keep_typed(*table, columns);
}

void RowSource::type_features_as(const Encoding& fitted) {
  readings_ = Readings(fitted.readings);
  const SharedTable head = head_of(stack_files(false), kFirstRows);
  keep_typed(*head, find_saved_columns(*head, *fitted.own, config_, kSection));
}

void RowSource::keep_typed(const Table& table, const std::vector<FeatureColumn>& columns) {
  names_.clear();
  features_.clear();
  const std::string section = kSection;
  std::vector<bool> is_open(table.names().size());
  for (const FeatureColumn& column : columns)
    is_open[column.index] = column.config.type == FeatureType::automatic;
  for (FeatureColumn column : type_columns(table, columns, config_, section, &readings_)) {
    if (is_open[column.index]) settle_column(column, table);
    names_.push_back(ColumnSource{table, column}.name());
    features_.push_back(column);
  }
  if (needs_labels_ && (numeric_labels_ || config_.threshold)) {
    const FeatureColumn label = {find_column(table, config_.label.value(), kSection, "label"),
                                 {FeatureType::number}};
    label_mark_ = type_columns(table, {label}, config_, section, &readings_)[0].mark;
  }
  if (features_.empty() && config_.nodes.empty())
    throw DataError({table.file()}, "the rows have no feature to learn from",
                    "list some columns in data.rows.features");
}

SharedTable RowSource::open(std::size_t file, bool in_pieces) const {
  const File& own = files_[file];
  const std::lock_guard lock(*own.mutex);
  if (own.table && (own.is_kept_open || !in_pieces)) return own.table;
  SharedTable table = open_table_files({&own.path, 1}, config_.format, hints_);
  own.is_kept_open = in_pieces && table->keep_open();
  if (!own.stamp.is_current()) throw changed_file_error(own.path);
  if (own.is_kept_open || table->may_stay_open()) own.table = table;
  return table;
}

RowColumns RowSource::find_columns(const Table& table) const {
  RowColumns columns;
  if (needs_labels_) {
    const FeatureConfig number = {FeatureType::number, Missing::mean};
    const FeatureColumn label = {find_column(table, config_.label.value(), kSection, "label"), number,
                                 label_mark_};
    columns.label.emplace(ColumnSource{table, label, kSection});
  }
  const bool draws_sides = divides_files() && shares_.train > 0;
  if (config_.group && (needs_labels_ || draws_sides))
    columns.group = find_column(table, *config_.group, kSection, "group");
  if (config_.id) columns.id = find_column(table, *config_.id, kSection, "id");
  for (const auto& [key, type] : config_.nodes)
    columns.nodes.push_back(find_column(table, column_for_key(table, key), kSection, "nodes"));
  for (FeatureColumn column : features_) {
    column.index =
        find_column(table, column_for_key(table, names_[columns.features.size()]), kSection, "features");
    columns.features.push_back({table, column, kSection});
  }
  return columns;
}

std::size_t RowSource::row_bytes() const {
  return sizeof(float) * (1 + features_.size() + config_.nodes.size());
}

std::vector<RowPiece> RowSource::cut() const {
  constexpr std::size_t kFewPieces = 16;
  const auto [amount, is_bytes] = config_.shuffle_buffer;
  const std::size_t most =
      std::clamp<std::size_t>(amount / (is_bytes ? row_bytes() : 1), config_.parts_per_chunk, INT32_MAX) /
      config_.parts_per_chunk;
  std::vector<std::vector<TablePart>> parts(files_.size());
  parallel_for(files_.size(), [&](std::size_t file) { parts[file] = open(file)->parts(); });
  std::vector<RowPiece> pieces;
  std::uint64_t rows_before = 0;
  bool has_warned = false;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    if (file > 0 && files_[file].side != files_[file - 1].side) rows_before = 0;
    for (const TablePart& part : parts[file]) {
      const std::size_t count = divide_up(part.rows, most);
      if (count > kFewPieces && part.rows > kFirstRows && !open(file, true)->may_stay_open() &&
          !files_[file].is_kept_open && !std::exchange(has_warned, true)) {
        spdlog::warn(
            "{}: {} rows can be read only from their start, which is repeated for each of {} pieces; write "
            "smaller row groups or files, or raise data.rows.shuffle_buffer",
            path(file).string(), part.rows, count);
      }
      for (std::size_t at = 0; at < count; ++at)
        pieces.push_back({file, part, part.first_row + at * part.rows / count,
                          part.first_row + (at + 1) * part.rows / count, rows_before});
    }
    if (!parts[file].empty()) rows_before += parts[file].back().first_row + parts[file].back().rows;
  }
  return pieces;
}

Split RowSource::draw_side(std::uint64_t key) const {
  const double draw = unit_interval(random_words(split_stream_, low_word(key), high_word(key))[0]);
  return draw < shares_.train ? Split::train : draw < shares_.train + shares_.val ? Split::val : Split::test;
}

void RowSource::scan(const RowPiece& piece, FunctionRef<void(const RowChunk&)> visit) const {
  const SharedTable table = open(piece.file, piece.end - piece.first < piece.part.rows);
  const RowColumns columns = find_columns(*table);
  const Split own = files_[piece.file].side;
  std::vector<Split> sides;
  std::vector<std::string_view> classes;
  std::vector<double> numbers;
  table->scan_part(piece.part, piece.first, piece.end, [&](const RowBlock& whole) {
    const std::size_t first = whole.first_row();
    if (first + whole.size() <= piece.first || first >= piece.end) return;
    const std::vector<std::size_t> kept =
        filter_ ? filter_->kept_rows(*table, whole) : std::vector<std::size_t>();
    const std::unique_ptr<RowBlock> blanked = filter_ ? RowFilter::blanked(*table, whole, kept) : nullptr;
    const RowBlock& block = blanked ? *blanked : whole;
    sides.assign(block.size(), Split::none);
    for (std::size_t row = std::max(first, piece.first); row < std::min(first + block.size(), piece.end);
         ++row) {
      if (filter_ && !std::ranges::binary_search(kept, row - first)) continue;
      sides[row - first] = own != Split::none
                               ? own
                               : draw_side(columns.group ? group_key(block.texts(*columns.group)[row - first])
                                                         : piece.rows_before + row);
    }
    for (auto row = std::ranges::lower_bound(piece.left_out, first);
         row != piece.left_out.end() && *row < first + block.size(); ++row)
      sides[*row - first] = Split::none;
    if (columns.label)
      read_labels(*columns.label, block, markers_, numeric_labels_, config_.threshold, sides, classes,
                  numbers);
    visit({*table, columns, block, sides, classes, numbers});
  });
}

std::uint64_t RowSource::hash_of_head(std::size_t file) const {
  constexpr std::size_t kRows = 64;
  const std::shared_ptr<const Table> table = open(file);
  std::uint64_t hash = 0;
  head_of(table, kRows)->scan([&](const RowBlock& block) {
    for (std::size_t column = 0; column < table->names().size(); ++column) {
      if (table->kind(column) == ColumnKind::unusable) continue;
      const std::span<const std::string_view> cells = block.texts(column);
      for (std::size_t row = 0; row < cells.size() && block.first_row() + row < kRows; ++row)
        hash += XXH3_64bits_withSeed(cells[row].data(), cells[row].size(), block.first_row() + row);
    }
  });
  return hash;
}

void RowSource::check_unchanged() const {
  for (const File& file : files_) {
    const std::lock_guard lock(*file.mutex);
    if (!file.table && !file.stamp.is_current()) throw changed_file_error(file.path);
  }
}

}  // namespace gnntrain
