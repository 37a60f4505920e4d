#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.h"
#include "io/compression.h"
#include "io/input_log.h"
#include "io/mappings.h"
#include "table/formats/formats.h"
#include "table/formats/record_table.h"
#include "table/stored_text.h"

namespace gnntrain {
namespace {

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

std::string sql_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string_view text_at(const Statement& row, int column) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row.get(), column));
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(row.get(), column))};
}

// A connection that only reads, for one thread. Every fault is a DataError.
class Database {
 public:
  // A file that is compressed or in an archive is read from its `bytes`, which must outlive this.
  Database(const std::filesystem::path& file, const SharedArray<char>& bytes) : file_(file.string()) {
    const bool is_plain = mapped_from({bytes.data(), bytes.size()}).has_value();
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(is_plain ? address_of(file).c_str() : ":memory:", &opened,
                                       SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    check(status);
    check(sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr));
    constexpr int kPatienceMilliseconds = 10'000;
    sqlite3_busy_timeout(opened, kPatienceMilliseconds);
    if (is_plain) return;
    auto* start = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    check(sqlite3_deserialize(opened, "main", start, std::ssize(bytes), std::ssize(bytes),
                              SQLITE_DESERIALIZE_READONLY));
  }

  // `word` stands for ?1.
  Statement prepare(const std::string& query, std::optional<std::string_view> word = {}) const {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), query.c_str(), -1, &prepared, nullptr));
    Statement statement(prepared, sqlite3_finalize);
    if (word) check(sqlite3_bind_text64(prepared, 1, word->data(), word->size(), SQLITE_STATIC, SQLITE_UTF8));
    return statement;
  }

  bool step(const Statement& statement) const {
    const int status = sqlite3_step(statement.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) check(status);
    return status == SQLITE_ROW;
  }

  std::vector<TextRow> rows(const std::string& query, std::optional<std::string_view> word = {}) const {
    std::vector<TextRow> found;
    for (const Statement statement = prepare(query, word); step(statement);) {
      TextRow& row = found.emplace_back();
      for (int column = 0; column < sqlite3_column_count(statement.get()); ++column)
        row.emplace_back(text_at(statement, column));
    }
    return found;
  }

  // The name, the kind, and whether it lacks row ids.
  std::vector<TextRow> tables() const {
    return rows(
        "SELECT name, type, wr FROM pragma_table_list WHERE schema = 'main' AND type != 'shadow' AND "
        "substr(name, 1, 7) != 'sqlite_' ORDER BY name");
  }

 private:
  // Without a journal it is taken as unchanging, so that SQLite makes no files beside it.
  static std::string address_of(const std::filesystem::path& file) {
    std::string address = "file:";
    for (const char c : std::filesystem::absolute(file).string())
      address +=
          c == '?' || c == '#' || c == '%' ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
    bool has_journal = false;
    for (const char* ending : {"-wal", "-journal"}) {
      std::error_code error;
      const std::string journal = std::filesystem::weakly_canonical(file, error).string() + ending;
      InputLog::note(InputKind::journal, journal);
      has_journal |= std::filesystem::file_size(journal, error) > 0 && !error;
    }
    return has_journal ? address : address + "?immutable=1";
  }

  void check(int status) const {
    if (status == SQLITE_OK) return;
    if (status == SQLITE_NOMEM) throw std::bad_alloc();
    throw DataError({file_},
                    fmt::format("SQLite cannot read this database: {}", sqlite3_errmsg(connection_.get())),
                    "copy it again, unpacked and while nothing writes to it, as `VACUUM INTO` does");
  }

  std::string file_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
};

// A part's `begin` is the id of its first row.
class SqliteTable final : public Table {
 public:
  SqliteTable(const std::filesystem::path& file, const std::optional<std::string>& name,
              const std::string& section)
      : path_(file), bytes_(read_unpacked(file)) {
    const Database database(path_, bytes_);
    const TextRow table = choose(database, name, section);
    name_ = table[0];
    label_ = fmt::format("{}[{}]", file.string(), name_);
    const Statement all = database.prepare("SELECT * FROM " + sql_name(name_));
    for (int column = 0; column < sqlite3_column_count(all.get()); ++column)
      names_.emplace_back(trim(sqlite3_column_name(all.get(), column)));
    has_row_ids_ = table[1] == "table" && table[2] == "0" && std::ranges::count(names_, "_rowid_") == 0;
  }

  const std::string& file() const override { return label_; }
  const std::vector<std::string>& names() const override { return names_; }
  bool suggests_decimal_comma() const override { return false; }
  bool may_stay_open() const override { return mapped_from({bytes_.data(), bytes_.size()}).has_value(); }
  Place place(std::size_t row) const override { return {label_, row + 1}; }

  void scan(FunctionRef<void(const RowBlock&)> visit) const override {
    scan_part({0, SIZE_MAX, std::bit_cast<std::size_t>(INT64_MIN)}, 0, SIZE_MAX, visit);
  }

  std::vector<TablePart> parts() const override {
    constexpr std::size_t kRowsInPart = 1 << 16;
    if (!has_row_ids_) return Table::parts();
    std::vector<TablePart> found;
    const Database database(path_, bytes_);
    const Statement ids = database.prepare(fmt::format("SELECT _rowid_ FROM {} ORDER BY 1", sql_name(name_)));
    for (std::size_t row = 0; database.step(ids); ++row, ++found.back().rows) {
      if (row % kRowsInPart == 0)
        found.push_back({row, 0, std::bit_cast<std::size_t>(sqlite3_column_int64(ids.get(), 0))});
    }
    return found;
  }

  void scan_part(const TablePart& part, std::size_t first, std::size_t stop,
                 FunctionRef<void(const RowBlock&)> visit) const override {
    constexpr std::size_t kRowsInBlock = 1024;
    const Database database(path_, bytes_);
    const std::string order = has_row_ids_ ? fmt::format("WHERE _rowid_ >= {} ORDER BY _rowid_",
                                                         std::bit_cast<std::int64_t>(part.begin))
                                           : "";
    const Statement statement = database.prepare(fmt::format("SELECT * FROM {} {} LIMIT -1 OFFSET {}",
                                                             sql_name(name_), order, first - part.first_row));
    for (bool has_row = database.step(statement); has_row && first < stop; first += kRowsInBlock) {
      RecordTable records(label_);
      for (const std::string& name : names_) records.add_column(name);
      std::vector<std::size_t> rows;
      for (; has_row && rows.size() < std::min(kRowsInBlock, stop - first);
           has_row = database.step(statement)) {
        add_row(statement, first + rows.size(), records);
        rows.push_back(rows.size());
      }
      visit(*records.pick(rows, first));
    }
  }

 private:
  TextRow choose(const Database& database, const std::optional<std::string>& name,
                 const std::string& section) const {
    const std::vector<TextRow> found =
        name ? database.rows("SELECT name, type, wr FROM pragma_table_list(?1)", *name) : database.tables();
    if (found.size() == 1) return found[0];
    TextRow names;
    for (const TextRow& table : database.tables()) names.push_back(table[0]);
    throw DataError({path_.string()},
                    name ? fmt::format("this database has no table {}", quote(*name))
                         : fmt::format("this database has {} tables", names.size()),
                    names.empty() ? "check that this is the right file"
                    : !has_config_keys(section)
                        ? "export the table as CSV or Parquet"
                        : fmt::format("set {}.table to one of {}", section, fmt::join(names, ", ")));
  }

  void add_row(const Statement& statement, std::size_t row, RecordTable& records) const {
    records.start_row(row + 1);
    std::string text;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      const int index = static_cast<int>(column);
      const int type = sqlite3_column_type(statement.get(), index);
      text.clear();
      if (type == SQLITE_FLOAT) {
        write_number(sqlite3_column_double(statement.get(), index), text);
      } else if (type == SQLITE_BLOB) {
        const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement.get(), index));
        write_bytes({bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement.get(), index))}, text);
      } else if (type != SQLITE_NULL) {
        text = text_at(statement, index);
      }
      if (type == SQLITE_TEXT && !is_utf8(text)) {
        throw DataError(place(row), describe(column) + " is stored as text, but is not UTF-8",
                        "correct the cell, or leave the column out of a view of the table");
      }
      records.add_cell(column, text, type == SQLITE_FLOAT ? CellKind::number : CellKind::text);
    }
  }

  std::filesystem::path path_;
  SharedArray<char> bytes_;
  std::string name_;
  std::string label_;
  std::vector<std::string> names_;
  bool has_row_ids_ = false;
};

}  // namespace

std::unique_ptr<Table> open_sqlite_table(const std::filesystem::path& file,
                                         const std::optional<std::string>& name, const std::string& section) {
  return std::make_unique<SqliteTable>(file, name, section);
}

// Keys of several columns are left out, as no config can name them.
std::vector<StoredTable> list_sqlite_tables(const std::filesystem::path& file) {
  const SharedArray<char> bytes = read_unpacked(file);
  const Database database(file, bytes);
  std::vector<StoredTable> tables;
  for (const TextRow& row : database.tables()) {
    StoredTable& table = tables.emplace_back(StoredTable{row[0]});
    if (row[1] != "table") {
      table.unused_because = row[1] == "view" ? "it is a view" : "it is a virtual table";
      continue;
    }
    const std::vector<TextRow> key =
        database.rows("SELECT name FROM pragma_table_info(?1) WHERE pk > 0", table.name);
    if (key.size() == 1) table.key = key[0][0];
    for (
        const TextRow& reference : database.rows(
            R"(SELECT "from", "table", "to" FROM pragma_foreign_key_list(?1) GROUP BY id HAVING count(*) = 1)",
            table.name))
      table.references.push_back({reference[0], reference[1], reference[2]});
  }
  return tables;
}

}  // namespace gnntrain
