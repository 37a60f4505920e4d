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

// Counting follows a link either way, even one that carries no message to the pair.
void add_outgoing_ties(const Graph& graph, const Subject& subject, std::vector<Tie>& ties) {
  const std::set<Tie> listed(ties.begin(), ties.end());
  std::set<Tie> more;
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    const Relation& ends = graph.relations()[relation];
    const Adjacency adjacency = graph.adjacency(relation);
    for (const TypedNode& own : subject.nodes) {
      for (NodeId node = 0; own.first == ends.source_type && node < graph.types()[ends.target_type].count;
           ++node) {
        const TypedNode other = {ends.target_type, node};
        const auto [first, end] = adjacency.find(own.second, node);
        if (first != end && (adjacency.times == nullptr || adjacency.times[first] < subject.time) &&
            !listed.contains({own, other}) && !listed.contains({other, own}))
          more.insert({own, other});
      }
    }
  }
  ties.insert(ties.end(), more.begin(), more.end());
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
  ExampleExplainer(ChangedInputs& inputs, const Query& query, const PredictionOptions& options)
      : inputs_(inputs), decision_(options.decision), result_{query.id} {
    inputs_.as_they_are([&](Predictor& predictor) {
      subject_ = inputs.task().subject(predictor, query, options);
      const std::vector<float> chances = chances_of(subject_.outputs(predictor));
      watched_ = inputs.task().problem() == Problem::two_classes
                     ? decision_.positive
                     : static_cast<std::size_t>(std::ranges::max_element(chances) - chances.begin());
      result_.score = score(predictor);
    });
    result_.target = subject_.target;
    if (has_classes()) result_.label = dataset().classes[watched_];
  }

  ExampleExplanation run(std::size_t most) {
    const ModelConfig& model = inputs_.experiment().model;
    std::vector<Tie> ties = model.hops() > 0 || model.history || model.overlap.value_or(false)
                                ? ties_of(dataset().graph, subject_)
                                : std::vector<Tie>();
    if (subject_.target) add_outgoing_ties(dataset().graph, subject_, ties);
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
  bool has_classes() const { return !is_number() && !subject_.target; }

  static std::vector<NodeId> of_type(const std::set<TypedNode>& nodes, std::size_t type) {
    std::vector<NodeId> own;
    for (const TypedNode& node : nodes) {
      if (node.first == type) own.push_back(node.second);
    }
    return own;
  }

  std::vector<float> chances_of(std::vector<float> outputs) const {
    decision_.calibrate(outputs);
    if (has_classes()) to_scores(dataset(), outputs);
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

ExampleExplanation explain_example(ChangedInputs& inputs, const Query& query,
                                   const PredictionOptions& options, std::size_t most) {
  return ExampleExplainer(inputs, query, options).run(most);
}

}  // namespace gnntrain
