#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>
#include <string>
#include <string_view>
#include <utility>

#include "dataset/layouts/layout_fixture.h"
#include "encode/column_transform.h"
#include "support/pyarrow.h"
#include "table/edge_columns.h"

namespace gnntrain::testing {
namespace {

struct Cells : DataFiles {
  // A node for each cell, which is quoted.
  void column(const Names& cells, const char* name = "x") const {
    std::string text = fmt::format("id,{}{}\n", name, std::string_view(name) == "label" ? "" : ",label");
    for (std::size_t row = 0; row < cells.size(); ++row)
      text += fmt::format("n{},\"{}\"{}\n", row, cells[row],
                          std::string_view(name) == "label" ? ""
                          : row % 2 == 0                    ? ",a"
                                                            : ",b");
    nodes(text);
  }

  Names classes_of(const Names& cells, const Keys& keys = {}) const {
    column(cells, "label");
    return load(keys).classes;
  }

  // The features of these cells for the model that `trained` is of.
  Matrix as_trained(const Dataset& trained, const Names& cells) const {
    column(cells);
    const Encoding saved = parse_encoding(encoding_json(trained.encoding), "encoding.json");
    return features_of(load_dataset(config(), 0, {.saved = &saved}));
  }
};

TEST_CASE("amounts, percentages and durations are numbers") {
  for (const auto& [text, value] : {std::pair{"$1,234.50", 1234.5},
                                    {"-£3", -3},
                                    {"($3.25)", -3.25},
                                    {"R$ 7", 7},
                                    {"12 €", 12},
                                    {"45%", 0.45},
                                    {"-0.5 %", -0.005},
                                    {"1:02:03", 3723},
                                    {"1:27.5", 87.5},
                                    {"P1DT2H", 93600},
                                    {"2 days 00:00:01.5", 172801.5}}) {
    CHECK_MESSAGE(parse_number(text, DecimalMark::point) == value, std::string(text));
  }
  CHECK(parse_number("1.234,50 €", DecimalMark::comma) == 1234.5);
  for (const char* text : {"$", "%", "$5%", "2:1", "12:30", "P", "$a", "5 dayz"})
    CHECK_MESSAGE(!parse_number(text, DecimalMark::point), std::string(text));
}

TEST_CASE_FIXTURE(Cells, "a column of amounts is one of numbers, unless its currency changes") {
  column({"1234.5", "10", "-3"});
  const Matrix plain = features_of(load());
  column({"$1,234.50", "$10", "-$3.00"});
  CHECK(features_of(load()) == plain);
  column({"$1", "$2", "€3"});
  CHECK(contains(data_error(), "nodes.csv:4"));
}

TEST_CASE_FIXTURE(Cells, "a category is the same however its value is spelled, also for a saved model") {
  for (const char* type : {"category", "{type: category, buckets: 999}"}) {
    column({"10", "true", "café", "100000"});
    const Dataset trained = load({fmt::format("nodes.features={{x: {}}}", type)});
    CHECK(as_trained(trained, {"10.0", "TRUE", "cafe\xCC\x81", "1e+05"}) == features_of(trained));
  }
  column({"10", "10.0", "010", "1.10"});
  CHECK(load({"nodes.features={x: category}"}).features[0].width() == 3);
}

TEST_CASE_FIXTURE(Cells, "a marker of no label is no class, and a word that fits the classes is one") {
  CHECK(classes_of({"1", "2.0", "unknown", "2", "?"}) == Names{"1", "2"});
  CHECK(contains(log.text(), "'unknown' in column 'label' is taken to mean no label"));
  CHECK(classes_of({"cat", "dog", "N/A", "null"}) == Names{"cat", "dog"});
  CHECK(classes_of({"None", "Mild", "Severe"}) == Names{"Mild", "None", "Severe"});
  CHECK(classes_of({"NA", "EU", "AS", "AF"}).size() == 4);
  CHECK(classes_of({"1", "2", "unknown"}, {"nodes.unlabelled=[]"}).size() == 3);
  CHECK(classes_of({"1", "2", "-1"}, {"nodes.unlabelled=[-1]"}) == Names{"1", "2"});
}

TEST_CASE_FIXTURE(Cells, "lists of 0 and 1 are several labels") {
  CHECK(classes_of({"1,0,1", "0,0,1", "1,1,0"}).size() == 3);
  CHECK(load().targets.kind == LabelKind::flags);
}

TEST_CASE_FIXTURE(Cells, "a text is its words in one case, and each has the length 1") {
  column({"Straße, NAÏVE don't!", "strasse naïve Don't don't rare", "Москва", "МОСКВА (3.5)", ""});
  const Dataset trained = load({"nodes.features={x: text}"});
  CHECK(trained.encoding.types[0].parts[0].recipe.values == Names{"don't", "naïve", "strasse", "москва"});
  const float third = 1 / std::sqrt(3.0F);
  CHECK(features_of(trained) ==
        Matrix{{third, third, third, 0}, {third, third, third, 0}, {0, 0, 0, 1}, {0, 0, 0, 1}, {0, 0, 0, 0}});
  CHECK(as_trained(trained, {"a new москва", "?"}) == Matrix{{0, 0, 0, 1}, {0, 0, 0, 0}});
  CHECK(load({"nodes.features={x: {type: text, buckets: 64}}"}).features[0].width() == 64);
}

TEST_CASE("the vocabulary of a text keeps the 50,000 commonest words") {
  WordCounts counts;
  for (std::size_t row = 0; row < 2; ++row) {
    for (int word = 0; word < 60'000; ++word) counts.add(fmt::format("w{}", word), row);
  }
  counts.add("w59999", 2);
  const SortedStrings words = counts.vocabulary(FeatureType::text);
  CHECK((words.strings.size() == 50'000 && words.strings[0] == "w59999"));
}

TEST_CASE_FIXTURE(Cells, "a column that `auto` leaves out is named in a warning") {
  Names cells;
  while (cells.size() < 30) cells.push_back(fmt::format("name {}", cells.size()));
  column(cells);
  load();
  CHECK(contains(log.text(), "warning: " + (*this / "nodes.csv").string() +
                                 ": left out as names or free text: column 'x'"));
}

TEST_CASE_FIXTURE(DataFiles, "times keep their fractions, and those of several tables get one unit") {
  nodes("id,label\na,x\nb,y\n");
  const auto times_of = [&](const char* one, const char* other) {
    const auto table = [&](const char* name, const char* time) {
      return fmt::format("{}: {{path: {}, time: t}}", name,
                         write(name, fmt::format("source,target,t\na,b,{}\n", time)).string());
    };
    const Dataset dataset =
        load({"edges=null", fmt::format("edge_types={{{}, {}}}", table("one", one), table("other", other))});
    return Names{time_text(dataset.graph.times()[0], dataset.time_unit),
                 time_text(dataset.graph.times()[1], dataset.time_unit)};
  };
  CHECK(times_of("0.25", "3") == Names{"0.25", "3"});
  CHECK(times_of("2024-03-05 10:00:00.5", "20240306") ==
        Names{"2024-03-05 10:00:00.5", "2024-03-06 00:00:00"});
  CHECK(times_of("1709632800", "1709632800001") == Names{"2024-03-05 10:00:00", "2024-03-05 10:00:00.001"});
  CHECK(contains(error_text<DataError>([&] { times_of("2024-03-05", "17"); }), "cannot be compared"));
}

TEST_CASE_FIXTURE(DataFiles, "Parquet's durations, decimals, bytes and index read as their text does" *
                                 needs_pyarrow()) {
  run_pyarrow(*this, R"(
import decimal, json
for unit, ticks in [('s', 1), ('ns', 10**9)]:
    table = pa.table({'wait': pa.array([60 * ticks, 90 * ticks], pa.duration(unit)), 'code': [b'\xff\x00', b'red'],
                      'label': pa.array([decimal.Decimal(0), decimal.Decimal(12)], pa.decimal128(20, 10))})
    index = {'kind': 'range', 'name': 'id', 'start': 5, 'stop': 9, 'step': 2}
    pq.write_table(table.replace_schema_metadata({'pandas': json.dumps({'index_columns': [index]})}), unit + '.parquet')
)");
  nodes("id,wait,code,label\n5,0:01:00,ff00,0\n7,90,red,12\n");
  for (const char* name : {"s.parquet", "ns.parquet"}) {
    const Dataset dataset = load({"nodes.path=" + (*this / name).string(), "nodes.id=id"});
    CHECK(encoding_json(dataset.encoding) == encoding_json(load().encoding));
    CHECK(dataset.ids[0][1] == "7");
  }
}

}  // namespace
}  // namespace gnntrain::testing
