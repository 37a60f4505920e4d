#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "io/cell_text.h"
#include "table/formats/formats.h"
#include "table/list_text.h"

namespace gnntrain {
namespace {

enum class JsonKind { text, number, list, nested };

class RecordSink {
 public:
  virtual ~RecordSink() = default;

  // The record starts at `offset` in the text.
  virtual void start_record(std::size_t offset) = 0;

  // Numbers keep all their digits. A null is empty, and so is a nested value: an object, or a list of
  // lists or objects.
  virtual void add_field(std::string_view key, std::string_view text, JsonKind kind) = 0;
};

// Copies the object that starts `text` to `strict`, with null for Python's words, and returns its length.
std::size_t take_object(std::string_view text, std::string& strict) {
  strict.clear();
  std::size_t copied = 0;
  std::size_t depth = 0;
  std::size_t at = 0;
  do {
    const char c = text[at++];
    if (c == '"') {
      while (at < text.size() && text[at] != '"' && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
      ++at;
    } else if (c == '{' || c == '}') {
      depth = c == '{' ? depth + 1 : depth - 1;
    } else if (c == 'N' || c == 'I' || c == '-') {
      for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        if (!text.substr(at - 1).starts_with(word)) continue;
        strict.append(text.substr(copied, at - 1 - copied)).append("null");
        copied = at += word.size() - 1;
        break;
      }
    }
  } while (depth > 0 && at < text.size());
  at = std::min(at, text.size());
  strict += text.substr(copied, at - copied);
  return at;
}

// Takes the parser's events, because a document would round long numbers and hide repeated keys.
class Flattener final : public nlohmann::json::json_sax_t {
 public:
  explicit Flattener(RecordSink& sink) : sink_(sink) {}

  const std::string& fault() const { return fault_; }

  bool null() override { return add("", JsonKind::text); }
  bool boolean(bool value) override { return add(value ? "true" : "false", JsonKind::number); }
  bool number_integer(std::int64_t value) override { return add(std::to_string(value), JsonKind::number); }
  bool number_unsigned(std::uint64_t value) override { return add(std::to_string(value), JsonKind::number); }
  bool number_float(double /*value*/, const std::string& text) override {
    return add(text, JsonKind::number);
  }
  bool string(std::string& text) override { return add(text, JsonKind::text); }
  bool binary(nlohmann::json::binary_t& /*bytes*/) override { return false; }

  bool key(std::string& name) override {
    if (depth_ == 1) key_ = name;
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    is_nested_ = ++depth_ > 1;
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    is_nested_ = ++depth_ > 2;
    list_text_.clear();
    list_.emplace(list_text_);
    return true;
  }

  bool end_object() override { return end_array(); }

  bool end_array() override {
    if (--depth_ != 1) return true;
    if (is_nested_) return add("", JsonKind::nested);
    list_->close();
    return add(list_text_, JsonKind::list);
  }

  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    fault_ = token;
    return false;
  }

 private:
  bool add(std::string_view text, JsonKind kind) {
    if (depth_ == 1) {
      sink_.add_field(key_, text, kind);
    } else if (!is_nested_) {
      list_->add(text, kind == JsonKind::text);
    }
    return true;
  }

  RecordSink& sink_;
  std::size_t depth_ = 0;
  bool is_nested_ = false;
  std::string key_;
  std::string list_text_;
  std::optional<ListWriter> list_;
  std::string fault_;
};

// Passes over spaces, commas and lines of comment.
std::size_t next_token(std::string_view text, std::size_t at) {
  for (;; at = text.find_first_of("\r\n", at)) {
    at = std::min(text.find_first_not_of(" \t\r\n,", at), text.size());
    if (!text.substr(at).starts_with('#') && !text.substr(at).starts_with("//")) return at;
  }
}

// The objects, from `offset` on, follow one another or are the elements of one array. Python's NaN and
// Infinity count as null. Throws DataError for anything else.
void read_json_records(NamedText source, std::size_t offset, RecordSink& sink) {
  const std::string_view text = source.text;
  const auto refuse = [&](std::size_t at, const std::string& cause) {
    throw DataError(source.place(at), cause,
                    R"(write one object for each row, such as {"id": "a", "size": 3})");
  };
  std::size_t at = next_token(text, offset);
  bool is_in_array = text.substr(at).starts_with('[');
  if (is_in_array) ++at;

  Flattener flattener(sink);
  std::string strict;
  while ((at = next_token(text, at)) < text.size()) {
    if (is_in_array && text[at] == ']') {
      is_in_array = false;
      ++at;
      continue;
    }
    if (text[at] != '{') refuse(at, "this is not a JSON object");
    const std::size_t length = take_object(text.substr(at), strict);
    sink.start_record(at);
    if (!nlohmann::json::sax_parse(strict, &flattener)) {
      refuse(at,
             fmt::format("the row that starts here is not valid JSON, near {}", quote(flattener.fault())));
    }
    at += length;
  }
  if (is_in_array) refuse(text.size(), "the JSON array is never closed, so the file may be cut short");
}

constexpr std::size_t kCellsPerBlock = 8192;

struct Column {
  bool has_numbers = false;
  std::optional<std::size_t> first_nested_row;
  std::size_t rows = 0;  // Up to the last one that has this key.
};

struct Field {
  std::size_t column;
  std::size_t end;  // Of its text, which starts where that of the field before ends.
};

struct Row {
  std::size_t first_field;
  std::size_t line;
};

class JsonBlock final : public RowBlock {
 public:
  JsonBlock(const Table& table, std::span<const Column> columns, std::size_t first_row, std::size_t size)
      : table_(table), columns_(columns), first_row_(first_row), size_(size), cells_(columns.size() * size) {}

  std::size_t first_row() const override { return first_row_; }
  std::size_t size() const override { return size_; }

  std::span<const std::string_view> texts(std::size_t column) const override {
    if (const auto row = columns_[column].first_nested_row) {
      throw DataError(
          table_.place(*row),
          fmt::format("{} cannot be used, as it has an object or a nested list", table_.describe(column)),
          "leave it out, or export it as columns of single values or of flat lists");
    }
    return {cells_.data() + column * size_, size_};
  }

  std::size_t numbers(std::size_t column, DecimalMark mark, std::span<double> values) const override {
    return parse_numbers(column, columns_[column].has_numbers ? DecimalMark::point : mark, values);
  }

  void set(std::size_t column, std::size_t i, std::string_view text) { cells_[column * size_ + i] = text; }

 private:
  const Table& table_;
  std::span<const Column> columns_;
  std::size_t first_row_;
  std::size_t size_;
  std::vector<std::string_view> cells_;
};

class JsonTable final : public Table, private RecordSink {
 public:
  void read(const std::filesystem::path& path, const TextFormat& format, const std::string& section) {
    const SharedArray<char> bytes = read_text(path, format.encoding, section + ".encoding");
    const std::string name = path.string();
    files_[rows_.size()] = name;
    unread_ = {bytes.data(), bytes.size()};
    counted_ = 0;
    line_ = 1;
    std::size_t offset = 0;
    for (std::size_t line = 0; line < format.skip_rows && offset < unread_.size(); ++line) {
      offset = std::min(unread_.find('\n', offset), unread_.size() - 1) + 1;
    }
    read_json_records({name, unread_}, offset, *this);
  }

  const std::string& file() const override { return files_.begin()->second; }
  const std::vector<std::string>& names() const override { return names_; }
  bool suggests_decimal_comma() const override { return false; }

  ColumnKind kind(std::size_t column) const override {
    return columns_[column].first_nested_row ? ColumnKind::unusable : ColumnKind::cells;
  }

  void scan(FunctionRef<void(const RowBlock&)> visit) const override {
    const std::size_t most = 1 + kCellsPerBlock / (1 + columns_.size());
    for (std::size_t first = 0; first < rows_.size(); first += most) {
      JsonBlock block(*this, columns_, first, std::min(most, rows_.size() - first));
      for (std::size_t i = 0; i < block.size(); ++i) fill_row(block, i);
      visit(block);
    }
  }

  Place place(std::size_t row) const override {
    return {std::prev(files_.upper_bound(row))->second, row < rows_.size() ? rows_[row].line : 0};
  }

 private:
  void start_record(std::size_t offset) override {
    line_ += line_number(unread_, offset - counted_) - 1;
    unread_.remove_prefix(offset - counted_);
    counted_ = offset;
    rows_.push_back({fields_.size(), line_});
  }

  void add_field(std::string_view key, std::string_view text, JsonKind kind) override {
    const std::size_t index = column_of(key);
    Column& column = columns_[index];
    const std::size_t row = rows_.size() - 1;
    if (std::exchange(column.rows, row + 1) == row + 1) {
      throw DataError(place(row), fmt::format("the key {} is repeated in this row", quote(key)),
                      "keep one of them");
    }
    column.has_numbers |= kind == JsonKind::number;
    if (kind == JsonKind::nested && !column.first_nested_row) column.first_nested_row = row;
    texts_ += text;
    fields_.push_back({index, texts_.size()});
  }

  std::size_t column_of(std::string_view key) {
    key = trim(key);
    if (const auto known = indexes_.find(key); known != indexes_.end()) return known->second;
    columns_.emplace_back();
    return indexes_[names_.emplace_back(key)] = columns_.size() - 1;
  }

  void fill_row(JsonBlock& block, std::size_t i) const {
    const std::size_t row = block.first_row() + i;
    const std::size_t end = row + 1 < rows_.size() ? rows_[row + 1].first_field : fields_.size();
    for (std::size_t field = rows_[row].first_field; field < end; ++field) {
      const std::size_t begin = field == 0 ? 0 : fields_[field - 1].end;
      block.set(fields_[field].column, i, {texts_.data() + begin, fields_[field].end - begin});
    }
  }

  std::map<std::size_t, std::string> files_;  // By their first row.
  std::vector<std::string> names_;
  std::map<std::string, std::size_t, std::less<>> indexes_;
  std::vector<Column> columns_;
  Array<Row> rows_;
  Array<Field> fields_;
  std::string texts_;

  // While a file is read: its text from `counted_` on, which is in line `line_`.
  std::string_view unread_;
  std::size_t counted_ = 0;
  std::size_t line_ = 1;
};

}  // namespace

std::unique_ptr<Table> open_json_table(std::span<const std::filesystem::path> files, const TextFormat& format,
                                       const std::string& section) {
  auto table = std::make_unique<JsonTable>();
  for (const std::filesystem::path& path : files) table->read(path, format, section);
  return table;
}

}  // namespace gnntrain
