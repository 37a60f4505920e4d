#include "cli/predict_on_demand.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <sstream>

#include "cli/console.h"
#include "table/open_table.h"

namespace gnntrain {
namespace {

using Json = nlohmann::ordered_json;

// Takes a way to get a query, which may throw, and to say where that stands. Returns whether to go on.
using QueryVisitor = FunctionRef<bool(FunctionRef<Query()> query, FunctionRef<Place()> place)>;

Query query_of_object(const Json& object) {
  Query query;
  for (const auto& field : object.items()) {
    const std::string& key = field.key();
    const Json& value = field.value();
    if (key != "id" && key != "at" && key != "target" && key != "type")
      throw DataError(fmt::format("the field {} is not known", quote(key)), "use id, at, target and type");
    if (value.is_null()) continue;
    if (!value.is_string() && !value.is_number())
      throw DataError(fmt::format("the field `{}` is neither text nor a number", key),
                      "give one value a line");
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (key == "id") {
      query.id = text;
    } else {
      (key == "at" ? query.at : key == "type" ? query.type : query.target) = text;
    }
  }
  return query;
}

// An id; an id, a tab and a time; or a JSON object.
Query query_of_line(std::string_view line) {
  constexpr std::size_t kLongestLine = 65'536;
  if (line.size() > kLongestLine)
    throw DataError(fmt::format("the line has over {} bytes", kLongestLine), "give one id a line");
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  if (line.ends_with('\r')) line.remove_suffix(1);
  const std::size_t tab = line.find('\t');
  Query query = {std::string(trim(line.substr(0, tab)))};
  if (tab != line.npos && !trim(line.substr(tab + 1)).empty()) query.at = trim(line.substr(tab + 1));
  if (query.id.starts_with('{') && line.find(':') != line.npos) {
    const Json object = Json::parse(line, nullptr, false);
    if (!object.is_object()) throw DataError("the line is not valid JSON", R"(write it as {"id": "a17"})");
    query = query_of_object(object);
  }
  if (query.id.empty()) throw DataError("the line has no id", "give one id a line");
  return query;
}

void read_lines(std::istream& lines, const std::string& name, bool skips_blank, QueryVisitor visit) {
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (skips_blank && line.find_first_not_of(" \t\r") == line.npos) continue;
    if (!visit([&] { return query_of_line(line); }, [&] { return Place{name, number}; })) return;
  }
}

// The ids are those of the column `id`, or else of the one that is named as in the model's tables, or of the
// only one. A first row is a header only by such a name, so that a mistyped id is not passed over.
void read_table(const std::string& file, const TextFormat& format, const std::vector<std::string>& id_columns,
                QueryVisitor visit) {
  std::vector<std::string> names = {"id"};
  names.insert(names.end(), id_columns.begin(), id_columns.end());
  const auto judge = [&](std::span<const TextRow> rows) {
    const auto is_name = [&](const std::string& cell) {
      return std::ranges::count(names, fold_name(cell), fold_name) > 0;
    };
    return std::ranges::any_of(rows[0], is_name) ? FirstRow::header : FirstRow::data;
  };
  const SharedTable table =
      open_table_files(std::array{std::filesystem::path(file)}, format, {"--ids", {}, judge});
  if (table->names().empty()) return;
  std::optional<std::size_t> column;
  for (const std::string& name : names) column = column ? column : table->find(name);
  if (!column && table->names().size() > 1)
    throw DataError({file}, "this table has several columns, and none is called `id`",
                    "give that name to the column of ids, or list them in a .txt file, one to a line");
  const std::optional<std::size_t> times = table->find("at");
  bool goes_on = true;
  table->scan([&](const RowBlock& block) {
    const std::span<const std::string_view> ids = block.texts(column.value_or(0));
    const std::span<const std::string_view> ats =
        times ? block.texts(*times) : std::span<const std::string_view>();
    const auto query_of = [&](std::size_t row) {
      Query query = {std::string(ids[row])};
      if (times && !ats[row].empty()) query.at = ats[row];
      return query;
    };
    for (std::size_t row = 0; row < ids.size() && goes_on; ++row)
      goes_on = visit([&] { return query_of(row); }, [&] { return table->place(block.first_row() + row); });
  });
}

void read_queries(const std::string& ids, const Responder& responder, bool is_live, QueryVisitor visit) {
  if (ids == kStandardStream) return read_lines(std::cin, "standard input", !is_live, visit);
  const std::string ending = fold_name(std::filesystem::path(ids).extension().string());
  const bool is_delimited = ending == ".csv" || ending == ".tsv";
  if (!is_delimited && ending != ".txt" && !ending.empty())
    return read_table(ids, {}, responder.id_columns, visit);
  const SharedArray<char> bytes = read_text(ids, std::string(kDetectEncoding), {});
  const std::string_view text(bytes.data(), bytes.size());
  // In a single column, spaces and bars are part of the ids.
  const bool has_one_column = text.find_first_of(",;\t") >= text.find('\n');
  if (is_delimited)
    return read_table(ids, {.separator = has_one_column ? '\t' : kDetectSeparator}, responder.id_columns,
                      visit);
  std::istringstream lines{std::string(text)};
  read_lines(lines, ids, true, visit);
}

// With the digits that a CSV file has.
double as_written(float number) { return std::stod(fmt::format("{}", number)); }

Json cell_of(const OutputColumn& column, std::size_t row) {
  using enum OutputColumn::Kind;
  if (column.kind == text) return column.texts[row];
  if (column.kind == amount) return column.amounts[row];
  if (column.kind == count) return static_cast<int>(column.numbers[row]);
  if (column.kind == number) return as_written(column.numbers[row]);
  Json list = Json::array();
  for (const float value : std::span(column.numbers).subspan(row * column.width, column.width))
    list.push_back(as_written(value));
  return list;
}

}  // namespace

std::string predict_listed(const Responder& responder, const std::string& ids,
                           const PredictionOptions& options) {
  std::vector<Pick> picks;
  read_queries(ids, responder, false, [&](FunctionRef<Query()> read, FunctionRef<Place()> place) {
    try {
      const Query query = read();
      if (query.at || query.target)
        throw DataError("a line with a time or a target is answered only by `--out -`",
                        "for a file, give --at or --pairs");
      picks.push_back(responder.find(query));
    } catch (const Error& error) {
      const Place where = place();
      throw DataError(where, error.what(),
                      picks.empty() && where.line == 1
                          ? error.fix() + "; if this is a header, call the column `id`, in a .csv file"
                          : error.fix());
    }
    return true;
  });
  if (picks.empty()) throw DataError({ids}, "there are no ids to predict for", "list one to a line");
  return responder.write(picks, options);
}

void answer_lines(const Responder& responder, const std::string& ids, PredictionOptions options) {
  Json rows;
  options.take_rows = [&](std::span<const OutputColumn> columns) {
    for (std::size_t row = 0; row < columns[0].rows(); ++row) {
      Json& cells = rows.emplace_back();
      for (const OutputColumn& column : columns) cells[column.name] = cell_of(column, row);
    }
  };
  spdlog::info("the model is loaded, and answers each line");
  read_queries(ids, responder, true, [&](FunctionRef<Query()> read, FunctionRef<Place()> /*place*/) {
    Json answer = {{"id", nullptr}};
    try {
      const Query query = read();
      answer["id"] = query.id;
      if (query.at) answer["at"] = *query.at;
      const Pick pick = responder.find(query);
      rows = Json::array();
      responder.write({&pick, 1}, options);
      if (responder.ranks && !pick.target) {
        for (Json& row : rows) row.erase("id");
        answer["ranking"] = rows;
      } else {
        rows.at(0).erase("source");
        answer.update(rows[0]);
      }
    } catch (const Error& error) {
      if (error.code() != ExitCode::data && error.code() != ExitCode::usage) throw;
      answer.update({{"error", error.what()}, {"fix", error.fix()}});
    }
    print_result(answer.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n');
    return std::ferror(stdout) == 0;
  });
}

}  // namespace gnntrain
