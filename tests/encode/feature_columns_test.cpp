#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <initializer_list>

#include "support/data_files.h"
#include "support/numpy_files.h"

namespace gnntrain::testing {
namespace {

using Json = nlohmann::json;

// A node table whose one feature column is `x`.
struct OneColumn : DataFiles {
  void cells(std::initializer_list<std::string_view> texts, char separator = ',') const {
    std::string text = std::string("id") + separator + "label" + separator + "x\n";
    int node = 0;
    for (const std::string_view cell : texts) {
      text += std::to_string(node++) + separator + "a" + separator + '"' + std::string(cell) + "\"\n";
    }
    nodes(text);
  }

  Dataset typed(const std::string& type) const { return load({"nodes.features.x=" + type}); }
  Json recipe(const Keys& keys = {}) const {
    return Json::parse(encoding_json(load(keys).encoding))["features"][0];
  }
};

TEST_CASE_FIXTURE(OneColumn, "a number is standardised without losing small differences") {
  cells({"1700000000001", "1700000000003"});
  CHECK(features_of(typed("number")) == Matrix{{-1}, {1}});
  cells({"0.1", "0.1", "0.1"});
  CHECK(features_of(typed("number")) == Matrix{{0}, {0}, {0}});
}

TEST_CASE_FIXTURE(OneColumn, "a null, NaN or infinite feature stops with file, line and column") {
  for (const char* cell : {"", "NaN", "NA", "inf", "-1e999"}) {
    CAPTURE(cell);
    cells({"2", cell, "4"});
    CHECK(contains(data_error(), "nodes.csv:3: error: column 'x' has "));
    CHECK(contains(data_error({"nodes.features.x=number"}), "missing: mean"));
    CHECK(recipe({"nodes.features.x={type: number, missing: mean}"})["fill"][0] == 3);
    CHECK(features_of(typed("{type: number, missing: mean}"))[1][0] == 0);
    CHECK(recipe({"nodes.features.x={type: number, missing: zero}"})["mean"][0] == 2);
  }
}

TEST_CASE_FIXTURE(OneColumn, "a word among numbers stops, whether or not the type is given") {
  cells({"2", "3 kg", "4"});
  CHECK(contains(data_error(), "nodes.csv:3: error: column 'x' has '3 kg'"));
  CHECK(contains(data_error({"nodes.features.x=number"}), "nodes.csv:3: error: column 'x' has '3 kg'"));
}

TEST_CASE_FIXTURE(OneColumn, "the log transform keeps the sign and takes zero") {
  cells({"-9", "0", "99"});
  const Json log_recipe = recipe({"nodes.features.x={type: number, transform: log}"});
  CHECK(log_recipe["mean"][0].get<double>() == doctest::Approx(std::log(10.0) / 3));
  CHECK(log_recipe["transform"] == "log");
}

TEST_CASE_FIXTURE(OneColumn, "the decimal mark is detected, and never guessed") {
  cells({"1.250", "0,5"}, ';');
  CHECK(recipe()["mean"][0] == 625.25);
  cells({"1,250", "0.5"});
  CHECK(recipe()["mean"][0] == 625.25);
  cells({"1,250", "2"});
  CHECK(contains(data_error(), "set data.nodes.decimal"));
  CHECK(recipe({"nodes.decimal=','"})["mean"][0] == 1.625);
  cells({"1.5", "2,5"});
  CHECK(contains(data_error(),
                 "nodes.csv:3: error: column 'x' has '2,5', which is no number with a decimal point"));
}

TEST_CASE_FIXTURE(OneColumn, "a category is one-hot, and null is a value of its own") {
  cells({"red", "", "blue", "red"});
  const Dataset dataset = typed("category");
  CHECK(features_of(dataset) == Matrix{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
  CHECK(dataset.features[0].dense.width == 0);
}

TEST_CASE_FIXTURE(OneColumn, "categories that differ only in case stay apart, with a warning") {
  cells({"red", "Red"});
  CHECK(features_of(load()) == Matrix{{0, 1}, {1, 0}});
  CHECK(contains(log.text(), "'Red' and 'red' in column 'x'"));
}

TEST_CASE_FIXTURE(OneColumn, "a set is multi-hot, and a repeated member counts once") {
  cells({"c|a|c", "", "c| b |"});
  CHECK(features_of(typed("set")) == Matrix{{1, 0, 1}, {0, 0, 0}, {0, 1, 1}});
  cells({"a b::c", "c"});
  CHECK(features_of(typed("{type: set, separator: '::'}")) == Matrix{{1, 1}, {0, 1}});
}

TEST_CASE_FIXTURE(OneColumn, "a hashed value has the same feature in any table") {
  cells({"red", "blue"});
  const Matrix first = features_of(typed("{type: category, buckets: 1000}"));
  cells({"green", "amber", "red"});
  CHECK(features_of(typed("{type: category, buckets: 1000}"))[2] == first[0]);
  CHECK(first[0].size() == 1000);
  CHECK(first[0] != first[1]);
}

TEST_CASE_FIXTURE(OneColumn, "a vector is normalised on request, and sparse when mostly zero") {
  cells({"[1, 3]", "[2, 2]"});
  CHECK(features_of(load()) == Matrix{{1, 3}, {2, 2}});
  CHECK(features_of(load({"normalize=row"})) == Matrix{{0.25, 0.75}, {0.5, 0.5}});
  CHECK(load({"feature_dtype=float16"}).features[0].dense.halves.size() == 4);
  cells({"0 0 0 5", "0 0 0 0"});
  const Dataset sparse = load();
  CHECK(sparse.features[0].sparse.width == 4);
  CHECK(features_of(sparse) == Matrix{{0, 0, 0, 5}, {0, 0, 0, 0}});
}

TEST_CASE_FIXTURE(OneColumn, "a missing vector or element stops, unless it is filled") {
  cells({"", "[1, 2]", "[3, nan]"});
  CHECK(contains(data_error({"nodes.features.x=vector"}), "nodes.csv:2: error: column 'x' has no value"));
  CHECK(features_of(typed("{type: vector, missing: mean}")) == Matrix{{2, 2}, {1, 2}, {3, 2}});
}

TEST_CASE_FIXTURE(OneColumn, "vectors of unequal length stop") {
  cells({"[1, 2]", "[1, 2, 3]"});
  CHECK(contains(data_error({"nodes.features.x=vector"}), "nodes.csv:3: error: column 'x' has a list of 3"));
  CHECK(contains(data_error(), "give all lists one length"));
}

TEST_CASE_FIXTURE(DataFiles, "columns are typed by content, and the choices are logged") {
  std::string text = "id,label,size,flag,zip,colour,tags,vec,title,blank\n";
  for (int node = 0; node < 30; ++node) {
    const std::string number = std::to_string(node);
    text += number + ",a," + number + (node == 0 ? ",true" : ",false") + ",01234,red,a|b,1 2,title " +
            number + ",\n";
  }
  nodes(text);
  const Dataset dataset = load();
  for (const char* line :
       {"number: column 'size'\n", "0/1 flags: column 'flag'\n", "category: column 'zip', column 'colour'\n",
        "set: column 'tags'\n", "vector: column 'vec'\n", "free text: column 'title';",
        "empty: column 'blank';"}) {
    CAPTURE(line);
    CHECK(contains(log.text(), line));
  }
  CHECK(dataset.features[0].dense.width == 3);
  CHECK(dataset.features[0].sparse.width == 5);
}

TEST_CASE_FIXTURE(DataFiles, "the encoding says where each column's features are and how they were made") {
  nodes("id,label,tags,size,colour\na,dog,y|x,2,red\nb,cat,x,6,blue\n");
  const Dataset dataset = load();
  CHECK(features_of(dataset) == Matrix{{-1, 1, 1, 0, 1}, {1, 1, 0, 1, 0}});
  CHECK(Json::parse(encoding_json(dataset.encoding)) ==
        Json::parse(R"({"format": 2, "classes": ["cat", "dog"], "features": [
    {"type": "set", "columns": ["tags"], "first": 1, "width": 2, "sparse": true, "separator": "|",
     "values": ["x", "y"]},
    {"type": "number", "columns": ["size"], "first": 0, "width": 1, "sparse": false, "mean": [4],
     "deviation": [2]},
    {"type": "category", "columns": ["colour"], "first": 3, "width": 2, "sparse": true,
     "values": ["blue", "red"]}]})"));
}

TEST_CASE_FIXTURE(DataFiles, "test labels change neither features nor encoding") {
  const Keys keys = {"nodes.split=side", "split=auto"};
  nodes("id,label,size,side\na,dog,1,test\nb,cat,2,train\nc,dog,7,train\nd,cat,9,test\n");
  const Dataset first = load(keys);
  nodes("id,label,size,side\na,cat,1,test\nb,cat,2,train\nc,dog,7,train\nd,,9,test\n");
  const Dataset second = load(keys);
  CHECK(features_of(first) == features_of(second));
  CHECK(encoding_json(first.encoding) == encoding_json(second.encoding));
}

TEST_CASE_FIXTURE(DataFiles, "a feature file joins the table's columns") {
  nodes("id,label,size\na,dog,2\nb,cat,6\n");
  const auto from = [&](std::string_view name, std::string_view content) {
    return Keys{"nodes.feature_file=" + write(name, content).string()};
  };
  CHECK(features_of(load(from("x.npy", npy_floats({1, 2, 3, 4}, {2, 2})))) == Matrix{{-1, 1, 2}, {1, 3, 4}});
  CHECK(features_of(load(from("x.json", R"({"b": [2, 0, 2], "a": []})"))) ==
        Matrix{{-1, 0, 0, 0}, {1, 1, 0, 1}});
  CHECK(contains(data_error(from("x.npy", npy_floats({1, 2, 3}))), "there are 3 rows of features"));
  CHECK(contains(data_error(from("x.json", R"({"a": [1]})")), "no entry for the node 'b'"));
  CHECK(contains(data_error(from("x.json", R"({"a": [-1], "b": []})")), "the entry of 'a' is not a list"));
  CHECK(contains(data_error(from("x.json", "{\n\"a\": [1,]}")), "x.json:2: error: this is not valid JSON"));
}

}  // namespace
}  // namespace gnntrain::testing
