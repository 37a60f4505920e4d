#include "inspect/leaks.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "dataset/rows/row_identity.h"
#include "inspect/giveaways.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostSampledValues = 20'000'000;
constexpr std::size_t kMostReported = 5;

// Places below `count`, in an order that has nothing to do with how the data are sorted.
std::vector<std::size_t> shuffled_places(std::size_t count, std::size_t width) {
  const std::size_t wanted =
      std::min({count, LabelledSample::kMostExamples, kMostSampledValues / (width + 1)});
  const auto hash = [](std::size_t value) { return XXH3_64bits(&value, sizeof value); };
  std::vector<std::size_t> places;
  for (std::size_t at = 0; at < wanted; ++at) {
    const std::size_t first = at * count / wanted;
    places.push_back(first + hash(at) % ((at + 1) * count / wanted - first));
  }
  std::ranges::sort(places, {}, [&](std::size_t place) { return hash(~place); });
  return places;
}

void report(std::vector<std::string> names, std::string_view what, std::vector<std::string>& leaks) {
  const std::size_t count = names.size();
  names.resize(std::min(count, kMostReported));
  for (const std::string& name : names)
    leaks.push_back(fmt::format("{0} gives the {1} away; leave it out, unless it is known before the {1} is",
                                name, what));
  if (count > kMostReported)
    leaks.push_back(fmt::format("{} more features give the {} away", count - kMostReported, what));
}

// Each set of several labels counts as a class.
double label_of(const Dataset& dataset, NodeId node) {
  const Targets& targets = dataset.targets;
  if (targets.kind != LabelKind::flags)
    return targets.kind == LabelKind::number ? targets.numbers[node] : dataset.labels[node];
  return static_cast<double>(
      XXH3_64bits(&targets.flags[node * dataset.classes.size()], dataset.classes.size()));
}

std::vector<std::uint64_t> row_hashes(const Dataset& dataset, const std::vector<NodeId>& nodes) {
  constexpr std::size_t kGrain = 4096;
  std::vector<std::uint64_t> hashes(nodes.size());
  parallel_ranges(nodes.size(), kGrain, [&](std::size_t begin, std::size_t end) {
    std::vector<FeatureValue> row;
    for (std::size_t i = begin; i < end; ++i) {
      read_row(dataset.features[dataset.labelled_type], nodes[i], row);
      hashes[i] = hash_of(row);
    }
  });
  return hashes;
}

// With few possible rows, repeats are bound to happen and mean nothing.
void find_repeated_rows(const Dataset& dataset, std::vector<std::string>& leaks) {
  std::vector<std::uint64_t> trained = row_hashes(dataset, dataset.split.train);
  std::ranges::sort(trained);
  trained.erase(std::ranges::unique(trained).begin(), trained.end());
  if (2 * trained.size() <= dataset.split.train.size()) return;
  const auto is_repeat = [&](std::uint64_t hash) {
    return hash != hash_of({}) && std::ranges::binary_search(trained, hash);
  };
  const auto val = std::ranges::count_if(row_hashes(dataset, dataset.split.val), is_repeat);
  const auto test = std::ranges::count_if(row_hashes(dataset, dataset.split.test), is_repeat);
  if (val + test == 0) return;
  leaks.push_back(
      fmt::format("{} of {} validation nodes and {} of {} test nodes have exactly the features of a training "
                  "node; if they are copies, remove them or keep them on one side",
                  val, dataset.split.val.size(), test, dataset.split.test.size()));
}

// A node's only neighbour in a relation is as good as a category of its own.
void find_telling_edges(const Dataset& dataset, std::span<const NodeId> nodes, LabelledSample sample,
                        std::vector<std::string>& leaks) {
  const Graph& graph = dataset.graph;
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    if (graph.relations()[relation].target_type != dataset.labelled_type) continue;
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      const std::span<const NodeId> row = graph.adjacency(relation).neighbors(nodes[at]);
      sample.rows[at].assign(row.size() == 1 ? 1 : 0, {row.empty() ? 0 : row[0], 1});
    }
    const FeatureGroup senders = {PartKind::category, 0,
                                  graph.types()[graph.relations()[relation].source_type].count};
    if (!find_giveaways(sample, {&senders, 1}).empty())
      report({"the edge type " + graph.relations()[relation].name}, "label", leaks);
  }
}

Leaks find_node_leaks(const Dataset& dataset) {
  const NodeFeatures& features = dataset.features[dataset.labelled_type];
  std::vector<NodeId> labelled;
  for (const Side side : {Side::train, Side::val, Side::test})
    labelled.insert(labelled.end(), dataset.split.on(side).begin(), dataset.split.on(side).end());
  std::vector<NodeId> nodes;
  LabelledSample sample = {.are_numbers = dataset.targets.kind == LabelKind::number};
  for (const std::size_t place : shuffled_places(labelled.size(), features.dense.width)) {
    read_row(features, nodes.emplace_back(labelled[place]), sample.rows.emplace_back());
    sample.labels.push_back(label_of(dataset, nodes.back()));
  }
  Leaks leaks = {
      "single columns and edge types that give the label away, and held-out copies of training nodes"};
  report(find_giveaways(sample, feature_groups(dataset, dataset.labelled_type)), "label", leaks.found);
  find_telling_edges(dataset, nodes, std::move(sample), leaks.found);
  find_repeated_rows(dataset, leaks.found);
  return leaks;
}

// A foreign key that is left among the features names the other end of its node's link.
Leaks find_link_leaks(const Dataset& dataset) {
  const Links& links = *dataset.links;
  Leaks leaks = {
      "single columns that give a link away; edge types that repeat the links are hidden with them"};
  for (const bool is_of_sources : {true, false}) {
    const std::size_t type = is_of_sources ? links.source_type : links.target_type;
    LabelledSample sample;
    for (const std::size_t place : shuffled_places(links.train.size(), dataset.features[type].dense.width)) {
      const Link link = links.train.pairs[place];
      read_row(dataset.features[type], is_of_sources ? link.source : link.target, sample.rows.emplace_back());
      sample.labels.push_back(is_of_sources ? link.target : link.source);
    }
    report(find_giveaways(sample, feature_groups(dataset, type)), "link", leaks.found);
  }
  return leaks;
}

void read_row(const Rows& rows, const EncodedRows& some, std::size_t row, std::vector<FeatureValue>& values) {
  const std::size_t width = rows.dense_width();
  for (std::size_t column = 0; column < width; ++column)
    values.push_back({column, some.dense[row * width + column]});
  for (std::size_t field = 0; field < rows.is_set.size(); ++field) {
    const std::uint32_t& word = some.words[row * rows.is_set.size() + field];
    for (const std::uint32_t each : rows.is_set[field]
                                        ? std::span(some.members).subspan(word + 1, some.members[word])
                                        : std::span(&word, 1)) {
      if (each != kNoValue) values.push_back({width + each, 1});
    }
  }
}

Leaks find_row_leaks(const Dataset& dataset) {
  const Rows& rows = *dataset.rows;
  const std::vector<std::size_t> places = shuffled_places(rows.count(Side::train), rows.dense_width());
  LabelledSample sample = {std::vector<std::vector<FeatureValue>>(places.size()),
                           std::vector<double>(places.size()), dataset.targets.kind == LabelKind::number};
  std::size_t first = 0;
  for (const RowPiece& piece : rows.survey.pieces) {
    if (piece.on(Side::train) == 0) continue;
    const EncodedRows some = rows.read(piece, Side::train);
    for (std::size_t at = 0; at < places.size(); ++at) {
      const std::size_t row = places[at] - first;
      if (row >= some.count) continue;
      read_row(rows, some, row, sample.rows[at]);
      sample.labels[at] = sample.are_numbers ? static_cast<double>(some.targets[row]) : some.labels[row];
    }
    first += some.count;
  }
  Leaks leaks = {"single columns that give the label away"};
  report(find_giveaways(sample, feature_groups(rows.encoding())), "label", leaks.found);
  if (rows.count(Side::train) > kMostKeyedRows) return leaks;
  leaks.sought += ", and held-out copies of training rows";
  if (const std::size_t repeated = count_repeated_rows(rows); repeated > 0) {
    leaks.found.push_back(
        fmt::format("{} of {} held-out rows have exactly the values of a training row; if they are copies, "
                    "remove them or keep them on one side with data.rows.group",
                    repeated, rows.count(Side::val) + rows.count(Side::test)));
  }
  return leaks;
}

}  // namespace

Leaks find_leaks(const Dataset& dataset) {
  return (dataset.rows ? find_row_leaks : dataset.links ? find_link_leaks : find_node_leaks)(dataset);
}

}  // namespace gnntrain
