#include <doctest/doctest.h>
#include <fmt/core.h>

#include "dataset/layouts/layout_fixture.h"
#include "experiment/experiment.h"

namespace gnntrain::testing {
namespace {

struct TimedFiles : DataFiles {
  Dataset imported(const std::string& text) const {
    const Experiment experiment = read_experiment({write("timed.yaml", text).string()});
    return import_task(experiment, task_request(experiment))->dataset();
  }
};

TEST_CASE_FIXTURE(TimedFiles,
                  "a pattern for the timed rows of training does not take in the held-out files") {
  write("rows/0.csv", "t,x,y\n0,3,0\n1,5,1\n");
  write("rows/1.csv", "t,x,y\n2,4,0\n3,6,1\n");
  write("rows/2.csv", "t,x,y\n4,2,0\n5,7,1\n");
  const auto split_with = [&](const std::string& files) {
    const SplitIds split =
        imported("task: {type: row_classification}\ndata: {cache: false, rows: {label: y, time: t, " + files +
                 "}}\n")
            .split;
    return Neighbors{split.train, split.val, split.test};
  };
  CHECK(split_with("train: rows, val: rows/1.csv, test: rows/2.csv") == Neighbors{{0, 1}, {2, 3}, {4, 5}});
  CHECK(contains(log.text(), "2.csv: this is also the test file"));
  CHECK(contains(error_text<ConfigError>([&] { split_with("train: rows/1.csv, test: rows"); }),
                 "also held out"));
  split_with("train: rows/2.csv, val: rows/0.csv");
  CHECK(contains(log.text(), "set data.split to {by: time}"));
}

TEST_CASE_FIXTURE(TimedFiles,
                  "a forecast counts an edge for both ends if its file says that it is undirected") {
  std::string text = R"(<graphml><key id="t" for="edge" attr.name="t" attr.type="int"/>
    <graph edgedefault="undirected"><node id="a"/><node id="b"/>)";
  for (int time = 0; time < 10; ++time)
    text += fmt::format(R"(<edge source="a" target="b"><data key="t">{}</data></edge>)", time);
  write("g.graphml", text + "</graph></graphml>");
  const Dataset dataset = imported(R"(data:
  cache: false
  nodes: {path: g.graphml}
  edges: {path: g.graphml, time: t}
  forecast: {for: node, from: edge, aggregate: count, window: 2}
)");
  CHECK(values_of(dataset.timed.examples.nodes.at(0)) == Nodes{0, 1, 0, 1, 0, 1, 0, 1});
  CHECK(values_of(dataset.targets.numbers) == std::vector<double>(8, 2));
}

}  // namespace
}  // namespace gnntrain::testing
