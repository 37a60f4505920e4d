#include "table/partitions.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <utility>

#include "table/stored_text.h"

namespace gnntrain {
namespace {

std::string without_percent_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned byte = 0;
    const char* digits = text.data() + at + 1;
    const bool escapes = text[at] == '%' && at + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += escapes ? static_cast<char>(byte) : text[at];
    at += escapes ? 2 : 0;
  }
  return plain;
}

// From the outermost folder to the innermost.
std::vector<std::pair<std::string, std::string>> partitions_of(const std::filesystem::path& file) {
  std::vector<std::pair<std::string, std::string>> found;
  for (const std::filesystem::path& folder : file.parent_path()) {
    const std::string_view name = folder.native();
    const std::size_t sign = name.find('=');
    if (sign == 0 || sign == name.npos) continue;
    const std::string_view value = name.substr(sign + 1);
    std::string& text = found.emplace_back(without_percent_escapes(name.substr(0, sign)), "").second;
    if (value != "__HIVE_DEFAULT_PARTITION__" && value != "NULL")
      write_bytes(without_percent_escapes(value), text);
  }
  return found;
}

}  // namespace

std::vector<std::string> partition_columns(std::span<const std::filesystem::path> files,
                                           std::span<const std::string> wanted) {
  std::vector<std::string> columns;
  std::map<std::string, std::set<std::string>> values;
  for (const std::filesystem::path& file : files) {
    for (const auto& [column, value] : partitions_of(file)) {
      if (!values.contains(column)) columns.push_back(column);
      values[column].insert(value);
    }
  }
  std::erase_if(columns, [&](const std::string& column) {
    return values[column].size() == 1 && std::ranges::count(wanted, fold_name(column), fold_name) == 0;
  });
  return columns;
}

SharedTable with_partitions(SharedTable table, const std::filesystem::path& file,
                            std::span<const std::string> columns) {
  if (table->names().empty() || columns.empty()) return table;
  const auto values = std::make_shared<RecordTable>(table->file());
  values->start_row(0);
  const auto partitions = partitions_of(file);
  for (const std::string& name : columns) {
    if (table->find(name)) continue;
    const auto own = std::ranges::find(partitions, name, &std::pair<std::string, std::string>::first);
    values->add_cell(values->add_column(name), own == partitions.end() ? "" : own->second);
  }
  return with_columns(std::move(table), values, "",
                      [](const RowBlock&, std::span<std::size_t> rows) { std::ranges::fill(rows, 0); });
}

std::filesystem::path above_partitions(const std::filesystem::path& file) {
  std::filesystem::path folder = file.parent_path();
  while (folder.filename().native().find('=') != std::string::npos) folder = folder.parent_path();
  return folder;
}

}  // namespace gnntrain
