#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <optional>
#include <string>

#include "io/cell_text.h"
#include "table/formats/formats.h"
#include "table/formats/record_table.h"
#include "table/stored_text.h"

namespace gnntrain {
namespace {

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
  explicit Flattener(RecordTable& table) : table_(table) {}

  const std::string& fault() const { return fault_; }

  bool null() override { return add("", CellKind::text); }
  bool boolean(bool value) override { return add(value ? "true" : "false", CellKind::number); }
  bool number_integer(std::int64_t value) override { return add(std::to_string(value), CellKind::number); }
  bool number_unsigned(std::uint64_t value) override { return add(std::to_string(value), CellKind::number); }
  bool number_float(double /*value*/, const std::string& text) override {
    return add(text, CellKind::number);
  }
  bool string(std::string& text) override { return add(text, CellKind::text); }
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
    if (is_nested_) return add("", CellKind::nested);
    list_->close();
    return add(list_text_, CellKind::text);
  }

  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    fault_ = token;
    return false;
  }

 private:
  bool add(std::string_view text, CellKind kind) {
    if (depth_ == 1) {
      table_.add_cell(table_.column_named(key_), text, kind);
    } else if (!is_nested_) {
      list_->add(text, kind == CellKind::text);
    }
    return true;
  }

  RecordTable& table_;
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
void read_json_records(NamedText source, std::size_t offset, RecordTable& table) {
  const std::string_view text = source.text;
  const auto refuse = [&](std::size_t at, const std::string& cause) {
    throw DataError(source.place(at), cause,
                    R"(write one object for each row, such as {"id": "a", "size": 3})");
  };
  std::size_t at = next_token(text, offset);
  bool is_in_array = text.substr(at).starts_with('[');
  if (is_in_array) ++at;

  Flattener flattener(table);
  std::size_t line = 1;
  std::size_t counted = 0;
  std::string strict;
  while ((at = next_token(text, at)) < text.size()) {
    if (is_in_array && text[at] == ']') {
      is_in_array = false;
      ++at;
      continue;
    }
    if (text[at] != '{') refuse(at, "this is not a JSON object");
    const std::size_t length = take_object(text.substr(at), strict);
    line += line_number(text.substr(counted), at - counted) - 1;
    counted = at;
    table.start_row(line);
    if (!nlohmann::json::sax_parse(strict, &flattener)) {
      refuse(at,
             fmt::format("the row that starts here is not valid JSON, near {}", quote(flattener.fault())));
    }
    at += length;
  }
  if (is_in_array) refuse(text.size(), "the JSON array is never closed, so the file may be cut short");
}

}  // namespace

std::unique_ptr<Table> open_json_table(std::span<const std::filesystem::path> files, const TextFormat& format,
                                       const std::string& section) {
  auto table = std::make_unique<RecordTable>(files[0].string());
  for (const std::filesystem::path& path : files) {
    const SharedArray<char> bytes = read_text(path, format.encoding, encoding_key(section));
    const std::string_view text(bytes.data(), bytes.size());
    table->start_file(path.string());
    read_json_records({path.native(), text}, after_lines(text, format.skip_rows), *table);
  }
  return table;
}

}  // namespace gnntrain
