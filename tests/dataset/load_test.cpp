#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/parallel.h"
#include "support/data_files.h"
#include "support/numpy_files.h"
#include "support/paths.h"
#include "support/values.h"

namespace gnntrain::testing {
namespace {

std::vector<int> count_to(int count) {
  std::vector<int> ids(static_cast<std::size_t>(count));
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

struct RandomSplit : DataFiles {
  // 0, 1 or 2 for each id, from a table with the ids in this order.
  std::map<int, int> sides(const std::vector<int>& ids, std::uint64_t seed = 0) const {
    std::string text = "id,x,label\n";
    for (const int id : ids) text += std::to_string(id) + ",1,a\n";
    nodes(text);
    const SplitIds split = load({"split=auto"}, seed).split;
    std::map<int, int> found;
    for (const NodeId node : split.train) found[ids[node]] = 0;
    for (const NodeId node : split.val) found[ids[node]] = 1;
    for (const NodeId node : split.test) found[ids[node]] = 2;
    return found;
  }
};

TEST_CASE_FIXTURE(RandomSplit, "added and reordered rows move no id to another side") {
  const std::map<int, int> before = sides(count_to(500));
  std::vector<int> more = count_to(800);
  std::ranges::reverse(more);
  CHECK(before.size() == 500);
  CHECK(std::ranges::includes(sides(more), before));
}

TEST_CASE_FIXTURE(RandomSplit, "a random split has about the shares asked for, and changes with the seed") {
  const std::map<int, int> first = sides(count_to(10000));
  std::vector<int> counts(3);
  for (const auto& [id, side] : first) ++counts.at(static_cast<std::size_t>(side));
  CHECK(std::abs(counts[0] - 6000) < 200);
  CHECK(std::abs(counts[1] - 2000) < 160);
  CHECK(sides(count_to(10000), 1) != first);
}

TEST_CASE_FIXTURE(DataFiles, "a NumPy folder keeps its own split, or splits as a table of its nodes would") {
  std::string text = "id,x,label\n";
  for (const int id : count_to(50)) text += std::to_string(id) + ",2,0\n";
  nodes(text);
  write("graph/edge_index.npy", npy_integers({0, 1}, {2, 1}));
  write("graph/x.npy", npy_floats(std::vector(100, 2.0F), {50, 2}));
  write("graph/y.npy", npy_integers(std::vector<std::int64_t>(50)));
  Keys keys = {"nodes=null",    "edges=null",      "split=auto",
               "normalize=row", "undirected=true", "path=" + (*this / "graph").string()};

  const Dataset dataset = load(keys);
  CHECK(dataset.split.val == load({"split=auto"}).split.val);
  CHECK(dataset.graph.edge_count() == 2);
  CHECK(features_of(dataset)[49] == std::vector{0.5F, 0.5F});
  CHECK(contains(encoding_json(dataset.encoding), R"("normalize": "row")"));

  write("graph/train_idx.npy", npy_integers({3, 4}));
  CHECK(load(keys).split.train == std::vector<NodeId>{3, 4});
  keys[2] = "split={train: 1, val: 0}";
  CHECK(load(keys).split.train.size() == 50);
}

TEST_CASE_FIXTURE(DataFiles, "a path that is no NumPy folder stops") {
  const auto error_at = [&](std::string_view name) {
    return data_error({"nodes=null", "edges=null", "path=" + (*this / name).string()});
  };
  CHECK(contains(error_at("absent"), "there is no such file or folder"));
  CHECK(contains(error_at("edges.csv"), "name tables in data.nodes and data.edges"));
}

TEST_CASE_FIXTURE(DataFiles, "tables load alike on any number of threads") {
  constexpr int kNodes = 20000;
  const auto name = [](int node) { return "the-node-" + std::to_string(node % kNodes); };
  std::string node_text = "id,size,vec,tags,label\n";
  std::string edge_text = "source,target\n";
  for (const int node : count_to(kNodes)) {
    const std::string digit = std::to_string(node % 7);
    node_text +=
        name(node) + "," + std::to_string(node) + "," + digit + " 0.3,x|t" + digit + "," + digit + "\n";
    for (const int step : {1, 70, 4900}) edge_text += name(node + step) + "," + name(node) + "\n";
  }
  nodes(node_text);
  edges(edge_text);
  const auto load_on = [&](std::size_t threads) {
    Dataset dataset;
    with_threads(threads, [&] { dataset = load({"normalize=standard", "split=auto"}); });
    return dataset;
  };
  const Dataset one = load_on(1);
  const Dataset five = load_on(5);
  CHECK(neighbors_of(one).at(19999) == std::vector<NodeId>{0, 69, 4899});
  CHECK(neighbors_of(one) == neighbors_of(five));
  CHECK(features_of(one) == features_of(five));
  CHECK(values_of(one.labels) == values_of(five.labels));
  CHECK(one.split.train == five.split.train);
  CHECK(encoding_json(one.encoding) == encoding_json(five.encoding));
}

TEST_CASE_FIXTURE(DataFiles, "the shipped Debian graph loads with only its label named") {
  const std::string folder = (source_folder() / "datasets/debian/").string();
  DataConfig data = config({"nodes.label=section"});
  data.nodes->path = {folder + "nodes.csv.gz"};
  data.edges->path = {folder + "edges.csv.gz"};
  const Dataset dataset = load_dataset(data, 0);
  CHECK(dataset.classes.size() == 16);
  CHECK(dataset.graph.edge_count() > dataset.graph.node_count());
  CHECK(dataset.split.train.size() < dataset.graph.node_count());
  CHECK(contains(log.text(), "read as set: column 'words'"));
}

}  // namespace
}  // namespace gnntrain::testing
