#include <doctest/doctest.h>

#include "support/data_files.h"

namespace gnntrain::testing {
namespace {

TEST_CASE_FIXTURE(DataFiles, "the data must be a folder or two tables") {
  CHECK(contains(config_error({"nodes=null", "edges=null"}), "the config names no data"));
  CHECK(contains(config_error({"path=graph"}), "data.path is set, and so is a table"));
  CHECK(contains(config_error({"edges=null"}), "no edge table"));
  CHECK(contains(config_error({"nodes=null"}), "no node table"));
  CHECK(contains(config_error({"nodes.path=[]"}), "data.nodes.path is not set"));
  CHECK(contains(config_error({"nodes.label=null"}), "data.nodes.label is not set"));
}

TEST_CASE_FIXTURE(DataFiles, "shares of more than all nodes stop at their place in the config") {
  write("config.yaml", "data:\n  path: graph\n  split:\n    train: 0.9\n");
  CHECK(
      contains(config_error(), "config.yaml:4:12: error: data.split.train is 0.9 and data.split.val is 0.2"));
  CHECK_NOTHROW(validate(config({"split.val=0.1"})));
}

TEST_CASE_FIXTURE(DataFiles, "a column's option must suit its type") {
  CHECK(contains(config_error({"nodes.features={x: {type: category, missing: mean}}"}),
                 "data.nodes.features.x.missing applies only to the type number, date or vector"));
  CHECK(contains(config_error({"nodes.features={x: {type: number, buckets: 5}}"}), "x.buckets applies only"));
  CHECK(contains(config_error({"nodes.features={x: {separator: ';'}}"}), "x.separator applies only"));
  CHECK(contains(config_error({"nodes.features={x: {type: set, separator: ''}}"}), "x.separator is empty"));
}

TEST_CASE_FIXTURE(DataFiles, "an unknown encoding or separator stops before any data is read") {
  CHECK(contains(config_error({"edges.encoding=utf-9"}), "data.edges.encoding is 'utf-9'"));
  CHECK(contains(config_error({"edges.separator=comma"}), "must be auto, tab, whitespace or one character"));
}

TEST_CASE_FIXTURE(DataFiles, "the resolved data section reads back as itself") {
  const std::string saved =
      resolved({"nodes.separator=tab", "edges.separator=','", "nodes.decimal=','", "nodes.id='7'",
                "nodes.features={no: number, 3: {type: set, separator: ' '}}", "split=auto"});
  write("config.yaml", saved);
  CHECK(resolved() == saved);
  const DataConfig data = config();
  CHECK(data.nodes->format.separator == '\t');
  CHECK(data.nodes->id == config::NameOrIndex("7"));
  CHECK(data.nodes->features->at(1).second.separator == " ");
  CHECK_FALSE(data.split);
}

}  // namespace
}  // namespace gnntrain::testing
