// Which neighbours and columns move one example's score.
#include <algorithm>
#include <cmath>
#include <set>

#include "explain/explanations.h"

namespace gnntrain {
namespace {

using TypedNode = std::pair<std::size_t, NodeId>;

// One of the example's nodes, and a neighbour of it.
struct Tie {
  TypedNode own;
  TypedNode other;

  auto operator<=>(const Tie&) const = default;
};

// An edge between two of the example's own nodes makes one tie, in whichever directions it runs.
std::vector<Tie> ties_of(const Graph& graph, const Subject& subject) {
  std::set<Tie> ties;
  for (const TypedNode& own : subject.nodes) {
    for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
      if (graph.relations()[relation].target_type != own.first) continue;
      const Adjacency adjacency = graph.adjacency(relation);
      for (EdgeOffset edge = adjacency.bounds(own.second)[0]; edge < adjacency.bounds(own.second)[1];
           ++edge) {
        const TypedNode other = {graph.relations()[relation].source_type, adjacency.sources[edge]};
        if ((adjacency.times == nullptr || adjacency.times[edge] < subject.time) &&
            !ties.contains({other, own}))
          ties.insert({own, other});
      }
    }
  }
  return {ties.begin(), ties.end()};
}

std::vector<std::uint8_t> without_ties(const Graph& graph, std::span<const Tie> ties) {
  std::vector<std::uint8_t> kept(graph.edge_count(), 1);
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    const Relation& ends = graph.relations()[relation];
    const Adjacency adjacency = graph.adjacency(relation);
    for (const Tie& tie : ties) {
      for (const auto& [target, source] : {tie, Tie{tie.other, tie.own}}) {
        if (source.first != ends.source_type || target.first != ends.target_type) continue;
        const auto [first, end] = adjacency.find(source.second, target.second);
        std::fill(kept.data() + first, kept.data() + end, 0);
      }
    }
  }
  return kept;
}

class ExampleExplainer {
 public:
  ExampleExplainer(ChangedInputs& inputs, const std::string& id, const PredictionOptions& options)
      : inputs_(inputs),
        decision_(options.decision),
        subject_(inputs.task().subject(id, options)),
        result_{id} {
    inputs_.as_they_are([&](Predictor& predictor) {
      const std::vector<float> chances = chances_of(subject_.outputs(predictor));
      watched_ = inputs.task().problem() == Problem::two_classes
                     ? decision_.positive
                     : static_cast<std::size_t>(std::ranges::max_element(chances) - chances.begin());
      result_.score = score(predictor);
    });
    if (!is_number()) result_.label = dataset().classes[watched_];
  }

  ExampleExplanation run(std::size_t most) {
    const ModelConfig& model = inputs_.experiment().model;
    const std::vector<Tie> ties =
        model.hops() > 0 || model.history ? ties_of(dataset().graph, subject_) : std::vector<Tie>();
    result_.all_neighbors = ties.size();
    for (const Tie& tie : narrowed(ties)) {
      const auto& [type, node] = tie.other;
      result_.neighbors.push_back(
          {dataset().ids[type][node],
           dataset().graph.types().size() > 1 ? dataset().graph.types()[type].name : "",
           dataset().ids[tie.own.first][tie.own.second], score_without({&tie, 1})});
    }
    std::set<TypedNode> neighbors;
    for (const Tie& tie : ties) neighbors.insert(tie.other);
    for (const TypedNode& own : subject_.nodes) neighbors.erase(own);
    for (const InputColumn& column : list_columns(dataset(), model)) {
      if (column.of == InputColumn::Of::examples) try_column(column, {subject_.row}, false);
      if (column.of != InputColumn::Of::nodes) continue;
      try_column(column, of_type({subject_.nodes.begin(), subject_.nodes.end()}, column.type), false);
      try_column(column, of_type(neighbors, column.type), true);
    }
    keep_largest(result_.neighbors, most);
    keep_largest(result_.columns, most);
    return result_;
  }

 private:
  const Dataset& dataset() const { return inputs_.task().dataset(); }
  bool is_number() const { return inputs_.task().problem() == Problem::regression; }

  static std::vector<NodeId> of_type(const std::set<TypedNode>& nodes, std::size_t type) {
    std::vector<NodeId> own;
    for (const TypedNode& node : nodes) {
      if (node.first == type) own.push_back(node.second);
    }
    return own;
  }

  std::vector<float> chances_of(std::vector<float> outputs) const {
    decision_.calibrate(outputs);
    if (!is_number()) to_scores(dataset(), outputs);
    return outputs;
  }

  double score(Predictor& predictor) const {
    const float value = chances_of(subject_.outputs(predictor))[watched_];
    return is_number() ? dataset().targets.scale.number_for(value) : value;
  }

  double score_without(std::span<const Tie> ties) {
    double found = 0;
    inputs_.with_edges(without_ties(dataset().graph, ties),
                       [&](Predictor& predictor) { found = score(predictor); });
    return found;
  }

  // Too many neighbours are removed in groups first, and the quarter of those that moves the score most
  // stays.
  std::vector<Tie> narrowed(std::vector<Tie> ties) {
    constexpr std::size_t kMostTried = 128;
    constexpr std::size_t kGroups = 32;
    while (ties.size() > kMostTried) {
      std::vector<std::pair<double, std::span<const Tie>>> groups;
      for (std::size_t group = 0; group < kGroups; ++group) {
        const std::span<const Tie> own(ties.data() + group * ties.size() / kGroups,
                                       ties.data() + (group + 1) * ties.size() / kGroups);
        groups.emplace_back(std::abs(score_without(own) - result_.score), own);
      }
      std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.first; });
      std::vector<Tie> rest;
      for (const auto& [change, own] : std::span(groups).first(kGroups / 4))
        rest.insert(rest.end(), own.begin(), own.end());
      ties = std::move(rest);
    }
    return ties;
  }

  void try_column(const InputColumn& column, std::vector<NodeId> rows, bool is_of_neighbors) {
    if (rows.empty()) return;
    inputs_.with_column(column, {.rows = std::move(rows)}, [&](Predictor& predictor) {
      result_.columns.push_back({column.name, is_of_neighbors, score(predictor)});
    });
  }

  template <class Item>
  void keep_largest(std::vector<Item>& items, std::size_t most) const {
    const auto change = [&](const Item& item) { return std::abs(item.score_without - result_.score); };
    std::erase_if(items, [&](const Item& item) { return !(change(item) > 0); });
    std::ranges::stable_sort(items, std::greater(), change);
    items.resize(std::min(items.size(), most));
  }

  ChangedInputs& inputs_;
  const Decision& decision_;
  Subject subject_;
  ExampleExplanation result_;
  std::size_t watched_ = 0;  // Among the outputs.
};

}  // namespace

ExampleExplanation explain_example(ChangedInputs& inputs, const std::string& id,
                                   const PredictionOptions& options, std::size_t most) {
  return ExampleExplainer(inputs, id, options).run(most);
}

}  // namespace gnntrain
