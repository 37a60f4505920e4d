// The Parquet project's own test files, which many writers and encodings produced.
#include <doctest/doctest.h>

#include <map>
#include <string>
#include <vector>

#include "support/errors.h"
#include "support/test_data.h"
#include "table/formats/columnar_module.h"
#include "table/open_table.h"

namespace gnntrain::testing {
namespace {

using Texts = std::vector<std::string>;

doctest::skip needs_samples() {
  return doctest::skip(test_data("datasets").empty() || !has_columnar_module());
}

std::filesystem::path samples() { return test_data("datasets/parquet-testing"); }

SharedTable open(const std::string& name) {
  return open_table_files(std::vector{samples() / name}, {.header = true}, {"table"});
}

Texts texts_of(const Table& table, std::size_t column) {
  Texts texts;
  table.scan([&](const RowBlock& block) {
    for (const std::string_view text : block.texts(column)) texts.emplace_back(text);
  });
  return texts;
}

Texts texts_of(const std::string& stem, const std::string& column) {
  const auto table = open(stem + ".parquet");
  return texts_of(*table, table->column(column, "column"));
}

TEST_CASE("every column of the Parquet samples is read, or named as unusable" * needs_samples()) {
  std::map<std::string, std::string> unusable;
  for (const auto& entry : std::filesystem::directory_iterator(samples())) {
    if (entry.path().extension() != ".parquet") continue;
    const std::string name = entry.path().filename();
    CAPTURE(name);
    const auto table = open(name);
    for (std::size_t column = 0; column < table->names().size(); ++column) {
      if (table->kind(column) != ColumnKind::unusable) {
        CHECK(!texts_of(*table, column).empty());
        continue;
      }
      unusable[name] += table->names()[column];
      CHECK(contains(error_text<DataError>([&] { texts_of(*table, column); }), table->describe(column)));
    }
  }
  CHECK(unusable == std::map<std::string, std::string>{{"nested_lists.snappy.parquet", "a"},
                                                       {"nulls.snappy.parquet", "b_struct"}});
}

TEST_CASE("the Parquet samples equal the CSV files that come with them" * needs_samples()) {
  for (const std::string stem : {"delta_binary_packed", "delta_encoding_optional_column"}) {
    const auto table = open(stem + ".parquet");
    const auto expected = open(stem + "_expect.csv");
    REQUIRE(table->names().size() == expected->names().size());
    for (std::size_t column = 0; column < table->names().size(); ++column) {
      CHECK(texts_of(*table, column) == texts_of(*expected, column));
    }
  }
}

TEST_CASE("the rarer types of the Parquet samples have their values" * needs_samples()) {
  for (const char* stem : {"byte_array_decimal", "fixed_length_decimal", "int32_decimal", "int64_decimal"}) {
    CHECK(texts_of(stem, "value").back() == "24");
  }
  CHECK(texts_of("float16_nonzeros_and_nans", "x") ==
        Texts{"", "1.0", "-2.0", "", "0.0", "-1.0", "-0.0", "2.0"});
  CHECK(texts_of("list_columns", "int64_list") == Texts{"[1, 2, 3]", "[null, 1]", "[4]"});
  CHECK(texts_of("list_columns", "utf8_list")[0] == R"(["abc", "efg", "hij"])");
  CHECK(texts_of("int96_from_spark", "a")[2] == "9999-12-31 03:00:00.000000");
  CHECK(texts_of("alltypes_plain", "date_string_col")[0] == "03/01/09");
}

}  // namespace
}  // namespace gnntrain::testing
