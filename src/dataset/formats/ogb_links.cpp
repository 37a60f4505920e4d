// The splits of OGB's link sets, with their negatives. OGB keeps a set's direction and metric in its Python
// package, so they follow here from the set's name, or else from the form of its files.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "dataset/formats/layout_files.h"
#include "dataset/formats/ogb_files.h"
#include "io/torch_arrays.h"

namespace gnntrain::ogb {
namespace {

struct LinkSet {
  std::string_view name;
  std::string_view scheme;  // How the name of its split starts.
  std::string_view metric;
  bool undirected = false;
};

// For those with one list of negatives. Any other is directed, and measured by the MRR.
constexpr std::array kLinkSets = {
    LinkSet{"ppa", "throughput", "hits@100", true}, LinkSet{"collab", "time", "hits@50", true},
    LinkSet{"ddi", "target", "hits@20", true}, LinkSet{"vessel", "spatial", "auc", false}};

LinkSet identify(const std::filesystem::path& scheme) {
  std::string title;
  if (const auto notes = find_file(scheme.parent_path().parent_path(), "release_v1.txt")) {
    const MappedFile file(*notes);
    title = file.text().substr(0, file.text().find('\n'));
  }
  for (const LinkSet& set : kLinkSets) {
    if (title.find(fmt::format("-{}", set.name)) != title.npos) return set;
  }
  for (const LinkSet& set : kLinkSets) {
    if (scheme.filename().string().starts_with(set.scheme)) return set;
  }
  return {.metric = "hits@50"};
}

// One side's arrays, from a file of its own or from split_dict.pt.
class SideArrays {
 public:
  SideArrays(const std::filesystem::path& scheme, const std::optional<TorchArrays>& all,
             const std::string& side, std::size_t nodes)
      : arrays_(all ? *all : TorchArrays(require_file(scheme, side + ".pt"))),
        prefix_(all ? side + '/' : ""),
        nodes_(nodes) {}

  bool has(const char* key) const { return arrays_.has(prefix_ + key); }

  // Row by row. `rows` and `width` are checked, if they are given.
  template <class T>
  Array<T> read(const char* key, std::optional<std::size_t> rows, std::optional<std::size_t> width) const {
    const NpyArray array = arrays_.array(prefix_ + key);
    const std::size_t height = array.shape().empty() ? 0 : array.shape()[0];
    const std::size_t columns = array.shape().size() == 2 ? array.shape()[1] : 1;
    if (!array.header().is_integer() || array.size() == 0 || array.size() != height * columns ||
        rows.value_or(height) != height || width.value_or(columns) != columns) {
      throw DataError(
          {array.name()},
          fmt::format("this is {}, which does not fit the other arrays", array.header().describe()),
          "download the data set again");
    }
    const auto stored = array.read_all<std::uint64_t>();
    if (const std::uint64_t largest = std::ranges::max(stored);
        std::is_same_v<T, NodeId> && largest >= nodes_) {
      throw DataError({array.name()},
                      fmt::format("this names the node {}, but the data set lists {} nodes",
                                  static_cast<std::int64_t>(largest), nodes_),
                      "download the data set again");
    }
    Array<T> values(stored.size());
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] =
          static_cast<T>(stored[array.header().fortran_order ? at % columns * height + at / columns : at]);
    return values;
  }

  // Appends those of an array with a row for each pair.
  void add_pairs(const char* key, Array<NodeId>& sources, Array<NodeId>& targets) const {
    const auto pairs = read<NodeId>(key, {}, 2);
    for (std::size_t at = 0; at < pairs.size(); ++at) (at % 2 == 0 ? sources : targets).push_back(pairs[at]);
  }

  // Appends the links, and returns their number.
  std::size_t add_links(EdgeList& edges) const {
    const std::size_t before = edges.sources.size();
    if (has("edge")) {
      add_pairs("edge", edges.sources, edges.targets);
    } else {
      for (const NodeId node : read<NodeId>("source_node", {}, 1)) edges.sources.push_back(node);
      for (const NodeId node : read<NodeId>("target_node", edges.sources.size() - before, 1))
        edges.targets.push_back(node);
    }
    return edges.sources.size() - before;
  }

  StoredNegatives negatives(std::size_t links) const {
    if (!has("edge")) return {.targets = read<NodeId>("target_node_neg", links, {})};
    Array<NodeId> sources;
    Array<NodeId> targets;
    add_pairs("edge_neg", sources, targets);
    return {std::move(sources), std::move(targets)};
  }

 private:
  TorchArrays arrays_;
  std::string prefix_;
  std::size_t nodes_;
};

}  // namespace

bool holds_links(const std::filesystem::path& scheme) {
  return (find_file(scheme, "split_dict.pt") || find_file(scheme, "train.pt")) &&
         !find_file(scheme, "train.csv");
}

void read_link_scheme(const std::filesystem::path& scheme, const DataRequest& data, StoredGraph& stored) {
  if (!stored.graph.is_plain() || find_file(scheme.parent_path().parent_path() / "raw", "edge_reltype.csv")) {
    throw DataError(
        {scheme.string()},
        "this split is of a knowledge graph's triples, and gnntrain predicts the links of one relation",
        "set data.split.train to get a random split of one edge type");
  }
  std::optional<TorchArrays> all;
  if (const auto path = find_file(scheme, "split_dict.pt")) all.emplace(*path);
  const std::size_t nodes = stored.graph.node_count();
  ListedLinks& links = stored.links;
  EdgeList edges;
  Array<Time> years;
  Array<Split> sides;
  for (const auto& [name, side] :
       {std::pair{"train", Split::train}, {"valid", Split::val}, {"test", Split::test}}) {
    const SideArrays arrays(scheme, all, name, nodes);
    const std::size_t count = arrays.add_links(edges);
    while (sides.size() < edges.sources.size()) sides.push_back(side);
    if (arrays.has("year")) std::ranges::copy(arrays.read<Time>("year", count, 1), std::back_inserter(years));
    if (side != Split::train) links.negatives[side == Split::val ? 0 : 1] = arrays.negatives(count);
  }
  const LinkSet set = links.negatives[0].sources.empty() ? LinkSet{.metric = "mrr"} : identify(scheme);
  edges.undirected = data.undirected.value_or(set.undirected);
  stored.set_edges(nodes, {Array<NodeId>::copy_of(edges.sources), Array<NodeId>::copy_of(edges.targets),
                           edges.undirected});
  if (years.size() == sides.size()) links.times = std::move(years);
  links.sources = std::move(edges.sources);
  links.targets = std::move(edges.targets);
  links.sides = std::move(sides);
  links.metric = set.metric;
}

}  // namespace gnntrain::ogb
