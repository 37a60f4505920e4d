// The same table, saved in other ways, gives the same data set.
#include <archive.h>
#include <archive_entry.h>
#include <doctest/doctest.h>

#include "encode/encoding.h"
#include "support/data_files.h"
#include "support/numpy_files.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

using Members = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view kNodes =
    "id,label,size,tags\n007,cat,2.5,a|b\n123456789012345678901234,,6,\n7,dog,1,b\n";
constexpr std::string_view kEdges = "source,target\n007,7\n123456789012345678901234,007\n";

std::string packed(const Members& members, const char* format, const char* filter = nullptr) {
  std::string bytes(std::size_t{1} << 16, '\0');
  std::size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_by_name(writer, format);
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const auto& [name, content] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, size);
}

struct CleanTables : DataFiles {
  CleanTables() {
    nodes(kNodes);
    edges(kEdges);
    clean = load();
  }

  void check_same(const Keys& keys = {}) const {
    const Dataset dataset = load(keys);
    CHECK(encoding_json(dataset.encoding) == encoding_json(clean.encoding));
    CHECK(features_of(dataset) == features_of(clean));
    CHECK(values_of(dataset.labels) == values_of(clean.labels));
    CHECK(neighbors_of(dataset) == neighbors_of(clean));
  }

  std::string error_of(std::string_view text, const Keys& keys = {}) const {
    nodes(text);
    return data_error(keys);
  }

  Dataset clean;
};

TEST_CASE_FIXTURE(CleanTables, "JSON gives what the same CSV does, and keeps every digit of an id") {
  const std::string a = R"({"id": "007", "label": "cat", "size": 2.5, "tags": ["a", "b"]})";
  const std::string b = R"({"size": 6, "id": 123456789012345678901234, "label": NaN})";
  const std::string c = R"({"id": 7, "label": "dog", "size": 1e0, "tags": ["b"], "more": {"x": "}\"NaN"}})";
  SUBCASE("lines") { nodes("\xEF\xBB\xBF" + a + "\r\n\r\n" + b + "\r\n" + c); }
  SUBCASE("an array") { nodes("[\n  " + a + ",\n  " + b + ",\n  " + c + "\n]\n"); }
  SUBCASE("compressed") { nodes(packed({{"n", a + '\n' + b + '\n' + c}}, "raw", "gzip")); }
  SUBCASE("a folder") {
    std::filesystem::remove(*this / "nodes.csv");
    write("nodes.csv/0", "");
    write("nodes.csv/1", a);
    write("nodes.csv/2", b);
    write("nodes.csv/3", c);
  }
  edges(R"({"s": "007", "t": 7} {"t": "007", "s": 123456789012345678901234})");
  check_same();
  CHECK(contains(log.text(), "left out column 'more'"));
}

TEST_CASE_FIXTURE(CleanTables, "faults in JSON stop with their line") {
  const std::string first = "{\"id\": 1, \"label\": \"a\", \"x\": 1}\n\n";
  CHECK(contains(error_of(first + R"({"id": 2, "x": )"),
                 "nodes.csv:3: error: the row that starts here is not"));
  CHECK(contains(error_of(first + "[2]"), "nodes.csv:3: error: this is not a JSON object"));
  CHECK(contains(error_of(first + R"({"id": 2, "id": 3})"), "nodes.csv:3: error: the key 'id' is repeated"));
  CHECK(contains(error_of(first + R"({"id": 2})"), "nodes.csv:3: error: column 'x' has no value"));
  CHECK(contains(error_of(first + R"({"id": [[2]]})"), "nodes.csv:3: error: column 'id' cannot be used"));
  CHECK(contains(error_of("[" + first), "never closed"));
}

TEST_CASE_FIXTURE(CleanTables, "the files of one table have one format") {
  write("parts/a", kEdges);
  write("parts/b", R"({"source": 7, "target": 7})");
  CHECK(
      contains(data_error({"edges.path=" + (*this / "parts").string()}), "b: error: this file is JSON, but"));
}

TEST_CASE_FIXTURE(CleanTables, "an archive stands for its one file") {
  const Members members = {{"__MACOSX/._n.csv", "junk"}, {"n.csv", std::string(kNodes)}};
  nodes(packed(members, "zip"));
  edges(packed({{"e.csv", std::string(kEdges)}}, "ustar", "gzip"));
  check_same();
  CHECK(contains(error_of(packed({members[1], {"other.csv", "a"}}, "zip")), "this archive holds 2 files"));
}

TEST_CASE_FIXTURE(CleanTables, "comments among the rows are passed over") {
  nodes(std::string(kNodes).append("# the end\n# padded,,,\n"));
  edges("007 7\n# more\n% and some more\n123456789012345678901234 007\n");
  check_same();
  nodes(std::string(kNodes).append("# 1,cat,2,a\n#tag,cat,2,a\n"));
  CHECK(load().labels.size() == 5);
}

TEST_CASE_FIXTURE(CleanTables, "a last row that looks like totals is pointed out") {
  nodes(std::string(kNodes).append("Total,,9.5,\n"));
  load();
  CHECK(contains(log.text(), "nodes.csv:5: 'Total' is taken as a node"));
}

TEST_CASE_FIXTURE(DataFiles, "an id that only looks like a node's stops with the difference") {
  nodes("id,label,x\nAnn Lee,cat,1\nZoë,dog,2\n");
  edges("source,target\nZoë,ann\xC2\xA0lee\n");
  CHECK(contains(data_error(), "the case and spaces of 'Ann Lee'"));
  edges("source,target\nZoe\xCC\x88,Ann Lee\n");
  CHECK(contains(data_error(), "accents as separate characters"));
}

TEST_CASE_FIXTURE(CleanTables, "a list as Python prints it is a set") {
  nodes("id,label,size,tags\n007,cat,2.5,\"['a', 'b']\"\n123456789012345678901234,,6,[]\n7,dog,1,['b']\n");
  check_same();
}

TEST_CASE_FIXTURE(DataFiles, "dates become days, in an order that the column or the config settles") {
  nodes("id,label,day\na,cat,2024-02-01\nb,dog,2024-02-13\n");
  const auto mean_day = [&] {
    const Recipe recipe = parse_encoding(encoding_json(load().encoding), "").types[0].parts.at(0).recipe;
    CHECK(recipe.kind == PartKind::date);
    return recipe.mean;
  };
  const std::vector<double> clean = mean_day();
  for (const char* rows : {"a,cat,01/02/2024\nb,dog,13/02/2024\n", "a,cat,2/1/24\nb,dog,2/13/24\n"}) {
    nodes(std::string("id,label,day\n") + rows);
    CHECK(mean_day() == clean);
  }
  nodes("id,label,day\na,cat,01/02/2024\nb,dog,02/01/2024\n");
  CHECK(contains(data_error(), "set data.nodes.date_order"));
  CHECK(features_of(load({"nodes.date_order=dmy"})) == Matrix{{1}, {-1}});
  CHECK(features_of(load({"nodes.date_order=mdy"})) == Matrix{{-1}, {1}});
  nodes("id,label,day\na,cat,2024-02-01\nb,dog,2024-02-30\nc,dog,2024-02-03\n");
  CHECK(contains(data_error(), "nodes.csv:3: error: column 'day' has '2024-02-30', which is no date"));
  nodes("id,label,day\na,cat,2024-02-01\nb,dog,\nc,dog,2024-02-03\n");
  CHECK(features_of(load({"nodes.features.day={type: date, missing: mean}"}))[1][0] == 0);
}

TEST_CASE_FIXTURE(DataFiles, "a feature file may be a dense .npz or compressed, and is not misread") {
  nodes("id,label\na,dog\nb,cat\n");
  const auto from = [&](std::string_view name, std::string_view content) {
    return Keys{"nodes.feature_file=" + write(name, content).string()};
  };
  const std::string array = npy_floats({1, 2, 3, 4}, {2, 2});
  const Matrix expected = {{1, 2}, {3, 4}};
  CHECK(features_of(load(from("x.NPZ", packed({{"arr_0.npy", array}}, "zip")))) == expected);
  CHECK(features_of(load(from("x.npy.gz", packed({{"x", array}}, "raw", "gzip")))) == expected);
  CHECK(contains(data_error(from("x.json", R"({"a": [1], "b": [], "a": [2]})")), "'a' has two entries"));
  CHECK(contains(data_error(from("x.json", R"({"a": [1, 0, 0], "b": [0, 1, 1]})")), "rows of 0 and 1"));
}

}  // namespace
}  // namespace gnntrain::testing
