#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "cli/workplace.h"
#include "inspect/starter.h"
#include "support/pyarrow.h"
#include "support/sqlite.h"

namespace gnntrain::testing {
namespace {

struct RandomTable {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::string> declarations;  // What SQL says of each column.
  std::vector<std::vector<std::string>> rows;
};

// A star or a snowflake, with junction tables. All keys count from 1, and so do columns that are none.
class RandomSchema {
 public:
  explicit RandomSchema(unsigned seed) : random_(seed), style_(seed % 4) {
    std::ranges::shuffle(things_, random_);
    const std::size_t count = 3 + below(5);
    const bool is_star = below(2) == 0;
    for (std::size_t at = 0; at < count; ++at)
      add_table(at, below(3) == 0 ? 40 : 20 + below(100), at > 0 || below(2) == 0);
    for (std::size_t at = 1; at < count; ++at) {
      const std::size_t from = is_star ? 0 : below(at);
      refer(from, at, "");
      if (style_ != 3 && below(4) == 0) refer(from, at, style_ == 2 ? "Backup" : "backup_");
    }
    for (std::size_t at = 0; at < count; ++at) {
      const std::size_t most = tables[below(count)].rows.size();
      add_column(at, std::array{"quantity", "level", "seats", "grade"}[below(4)], "",
                 [&](std::size_t) { return std::to_string(1 + below(most)); });
      add_column(at, "price", "",
                 [&](std::size_t) { return fmt::format("{}", static_cast<double>(below(4000)) / 4); });
      add_column(at, "colour", "", [&](std::size_t) { return std::array{"red", "green", "blue"}[below(3)]; });
    }
    for (std::size_t left = below(3), at = 1; left > 0 && at + 1 < count; --left, ++at) {
      tables.push_back({name_of(at) + (style_ == 2 ? "" : "_") + name_of(at + 1),
                        {},
                        {},
                        {150, std::vector<std::string>()}});
      refer(tables.size() - 1, at, "");
      refer(tables.size() - 1, at + 1, "");
    }
    add_column(below(count), "label", "", [&](std::size_t row) { return std::to_string(row % 2); });
  }

  void write_csv(const ScratchFolder& folder, const std::string& name) const {
    for (const RandomTable& table : tables) {
      std::string text = fmt::format("{}\n", fmt::join(table.columns, ","));
      for (const auto& row : table.rows) text += fmt::format("{}\n", fmt::join(row, ","));
      folder.write(fmt::format("{}/{}.csv", name, table.name), text);
    }
  }

  void write_sqlite(const std::filesystem::path& file, bool declares_keys) const {
    std::string sql;
    for (const RandomTable& table : tables) {
      sql += fmt::format("CREATE TABLE \"{}\" (", table.name);
      for (std::size_t at = 0; at < table.columns.size(); ++at)
        sql += fmt::format("{}\"{}\" NUMERIC {}", at > 0 ? ", " : "", table.columns[at],
                           declares_keys ? table.declarations[at] : "");
      sql += fmt::format("); INSERT INTO \"{}\" VALUES ", table.name);
      for (std::vector<std::string> row : table.rows) {
        for (std::string& cell : row) cell = cell.empty() ? "NULL" : "'" + cell + "'";
        sql += fmt::format("({}),", fmt::join(row, ","));
      }
      sql.back() = ';';
    }
    run_sqlite(file, sql);
  }

  std::vector<RandomTable> tables;
  KeySet keys;

 private:
  struct Thing {
    std::string one, many;
  };

  std::size_t below(std::size_t count) { return random_() % count; }

  // The styles are users.id and user_id, users.user_id, User.UserId, and users.user.
  std::string name_of(std::size_t at) const {
    return style_ == 2 ? static_cast<char>(things_[at].one[0] - 'a' + 'A') + things_[at].one.substr(1)
                       : things_[at].many;
  }
  std::string key_of(std::size_t at) const {
    return style_ == 2 ? name_of(at) + "Id" : things_[at].one + (style_ == 3 ? "" : "_id");
  }

  template <class Cell>
  void add_column(std::size_t at, const std::string& name, const std::string& declaration, const Cell& cell) {
    tables[at].columns.push_back(name);
    tables[at].declarations.push_back(declaration);
    for (std::size_t row = 0; row < tables[at].rows.size(); ++row)
      tables[at].rows[row].emplace_back(cell(row));
  }

  void add_table(std::size_t at, std::size_t rows, bool has_key) {
    tables.push_back({name_of(at), {}, {}, {rows, std::vector<std::string>()}});
    if (has_key)
      add_column(at, style_ == 0 ? "id" : key_of(at), "PRIMARY KEY",
                 [](std::size_t row) { return std::to_string(row + 1); });
  }

  void refer(std::size_t from, std::size_t to, const std::string& role) {
    const bool has_gaps = below(3) == 0;
    keys.insert(fmt::format("{}.{}>{}", tables[from].name, role + key_of(to), tables[to].name));
    add_column(from, role + key_of(to), fmt::format("REFERENCES \"{}\"", tables[to].name), [&](std::size_t) {
      return has_gaps && below(10) == 0 ? "" : std::to_string(1 + below(tables[to].rows.size()));
    });
  }

  std::mt19937 random_;
  unsigned style_;
  std::vector<Thing> things_ = {
      {"user", "users"},      {"order", "orders"},   {"category", "categories"}, {"address", "addresses"},
      {"box", "boxes"},       {"person", "people"},  {"movie", "movies"},        {"status", "statuses"},
      {"branch", "branches"}, {"course", "courses"}, {"company", "companies"},   {"day", "days"}};
};

TEST_CASE_FIXTURE(Starter, "init recovers every foreign key of a random schema, and invents none") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    const RandomSchema schema(seed);
    const std::string name = std::to_string(seed);
    schema.write_csv(*this, name);
    start(*this / name);
    CHECK_MESSAGE(keys == schema.keys, "seed ", seed, "\n", text);
  }
}

TEST_CASE_FIXTURE(Workplace,
                  "a random schema trains the same weights as CSV, Parquet and SQLite" * needs_pyarrow()) {
  constexpr unsigned kSeeds = 8;
  for (unsigned seed = 0; seed < kSeeds; ++seed)
    RandomSchema(seed).write_csv(*this, fmt::format("{}.csv", seed));
  run_pyarrow(*this, R"(
import pathlib, pyarrow.csv
for file in pathlib.Path().glob('*.csv/*.csv'):
    folder = file.parent.with_suffix('.parquet')
    folder.mkdir(exist_ok=True)
    pq.write_table(pyarrow.csv.read_csv(file), folder / (file.stem + '.parquet'))
)");
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    const RandomSchema schema(seed);
    schema.write_sqlite(*this / fmt::format("{}.sqlite", seed), false);
    schema.write_sqlite(*this / fmt::format("{}.declared", seed), true);
    std::set<std::string> weights;
    for (const char* form : {"csv", "parquet", "sqlite", "declared"}) {
      INFO("seed ", seed, " as ", std::string(form));
      const Reply started = run(fmt::format("init {}.{}", seed, form));
      REQUIRE_MESSAGE(started.status == 0, started.err);
      CHECK(keys_of(read_experiment({write("made.yaml", started.out).string()}).data) == schema.keys);
      const Reply trained = run("made.yaml --overwrite output.dir=run train.epochs=2 model.hidden=8");
      REQUIRE_MESSAGE(trained.status == 0, trained.err);
      weights.insert(read("run/model.safetensors"));
    }
    CHECK((weights.size() == 1 && !weights.begin()->empty()));
  }
}

}  // namespace
}  // namespace gnntrain::testing
