#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "io/table_files.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/scratch_folder.h"
#include "table/formats/formats.h"

namespace gnntrain::testing {
namespace {

using Rows = std::vector<TextRow>;

constexpr std::size_t kThreadCounts[] = {1, 2, 5};

struct LongTable : ScratchFolder {
  LogCapture log;

  std::unique_ptr<Table> open(std::string_view name = "t.csv") const {
    return open_text_table(table_files(std::vector{*this / name}), {}, {"table", {"id", "value"}});
  }

  static Rows rows_of(const Table& table) {
    Rows rows;
    table.scan_waves([&](Wave wave) {
      rows.resize(end_row(wave));
      parallel_for(wave.size(), [&](std::size_t index) {
        const RowBlock& block = *wave[index];
        for (std::size_t i = 0; i < block.size(); ++i)
          rows[block.first_row() + i] = {std::string(block.texts(0)[i]), std::string(block.texts(1)[i])};
      });
    });
    return rows;
  }

  void expect_rows(const std::string& text, const Rows& rows) const {
    write("t.csv", text);
    for (const std::size_t threads : kThreadCounts) {
      with_threads(threads, [&] { CHECK((rows_of(*open()) == rows)); });
    }
  }

  static std::string numbered_lines(int first, int last) {
    std::string text;
    for (int i = first; i < last; ++i) text += fmt::format("{},{}\n", i, i);
    return text;
  }
};

TEST_CASE_FIXTURE(LongTable,
                  "quoted cells that look like rows are read whole, wherever threads divide the file") {
  std::mt19937 random(1);
  std::string text = "id,value\n";
  Rows rows;
  for (int i = 0; i < 3000; ++i) {
    const std::string lines = numbered_lines(0, i == 1500 ? 30'000 : static_cast<int>(random() % 100));
    rows.push_back({std::to_string(i), lines + "\"x\",y"});
    text += fmt::format("{},\"{}\"\"x\"\",y\"\n", i, lines);
  }
  expect_rows(text, rows);
}

TEST_CASE_FIXTURE(LongTable, "a rare untidy line among many plain ones is read as it is in a short file") {
  for (const char separator : {',', '\t', ' '}) {
    for (const char* end : {"\n", "\r\n", "\r"}) {
      const std::string joint(1, separator);
      const std::vector<std::pair<std::string, Rows>> oddities = {
          {"", {}},
          {joint, {}},
          {"# note" + joint, {}},
          {"id" + joint + "value", {}},
          {" a" + joint + "b ", {{"a", "b"}}},
          {"a" + joint + "b\t", {{"a", "b"}}},
          {"a" + joint + "b" + joint, {{"a", "b"}}},
          {"\"a\"" + joint + "b", {{"a", "b"}}},
          {"a" + joint + "b\rc" + joint + "d", {{"a", "b"}, {"c", "d"}}}};
      std::string text = "id" + joint + "value" + end;
      Rows rows;
      for (const auto& [line, meant] : oddities) {
        for (int i = 0; i < 2500; ++i) {
          rows.push_back({std::to_string(rows.size()), std::string(25, 'v')});
          text += rows.back()[0] + joint + rows.back()[1] + end;
        }
        text += line + end;
        rows.insert(rows.end(), meant.begin(), meant.end());
      }
      expect_rows(text, rows);
    }
  }
}

TEST_CASE_FIXTURE(LongTable,
                  "the first fault is reported on any number of threads, whichever reader meets it") {
  write("t.csv", "id,value\n" + numbered_lines(0, 30'000) + "x,bad\n" + numbered_lines(0, 30'000) +
                     "bad,x\n" + numbered_lines(0, 10'000) + "short\n" + numbered_lines(0, 30'000) +
                     "a,b,c\n");
  for (const std::size_t threads : kThreadCounts) {
    with_threads(threads, [&] {
      const auto table = open();
      CHECK(contains(error_text<DataError>([&] { rows_of(*table); }), "t.csv:70004"));
      const auto refuse_bad = [&](std::size_t column, const RowBlock& block) {
        for (std::size_t i = 0; i < block.size(); ++i) {
          if (block.texts(column)[i] == "bad")
            throw DataError(table->place(block.first_row() + i), "bad", "mend");
        }
      };
      CHECK(contains(error_text<DataError>([&] { table->scan_with(2, refuse_bad); }), "t.csv:30002"));
    });
  }
}

TEST_CASE_FIXTURE(LongTable, "files that are expanded side by side keep their order") {
  Rows rows;
  for (int part = 0; part < 7; ++part) {
    write(fmt::format("parts/{}.csv", part), fmt::format("value,id\n{},{}\n", part == 3 ? "é" : "v", part));
    rows.push_back({part == 3 ? "é" : "v", std::to_string(part)});
  }
  with_threads(3, [&] {
    const auto table = open("parts");
    CHECK((rows_of(*table) == rows));
    CHECK(table->place(5).file == (*this / "parts/5.csv").string());
  });
}

}  // namespace
}  // namespace gnntrain::testing
