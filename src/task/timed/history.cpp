#include "task/timed/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "table/time_span.h"
#include "task/leaks.h"

namespace gnntrain {

namespace {

constexpr std::array<std::size_t, 3> kLatestOccasions = {1, 3, 10};
constexpr std::size_t kNodesAtOnce = 1024;
constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();

// Those of the node's edges that have a time before `cut`, in order of time.
void list_in_time(const Adjacency& adjacency, NodeId node, Time cut, std::vector<EdgeOffset>& edges) {
  edges.clear();
  for (EdgeOffset edge = adjacency.bounds(node)[0]; edge < adjacency.bounds(node)[1]; ++edge) {
    if (adjacency.times[edge] != kAlways && adjacency.times[edge] < cut) edges.push_back(edge);
  }
  const auto time_of = [&](EdgeOffset edge) { return adjacency.times[edge]; };
  if (!std::ranges::is_sorted(edges, {}, time_of)) std::ranges::stable_sort(edges, {}, time_of);
}

std::size_t target_count(const Graph& graph, std::size_t relation) {
  return graph.types()[graph.relations()[relation].target_type].count;
}

// The features of a relation's sources, or of its edges themselves.
struct Measured {
  const NodeFeatures* features = nullptr;
  const TypeEncoding* encoding = nullptr;  // Null if the edges have no features.
  bool are_edges = false;
  std::size_t first = 0;  // The number of the first of them as a measure.

  static Measured sources_of(const Dataset& dataset, std::size_t relation) {
    const std::size_t type = dataset.graph.relations()[relation].source_type;
    return {&dataset.features[type], &dataset.encoding.types[type]};
  }

  static Measured edges_of(const Dataset& dataset, std::size_t relation) {
    const TypeEncoding* encoding = dataset.encoding.edges_of(dataset.graph.relations()[relation].name);
    return {encoding == nullptr ? nullptr : &dataset.edge_features[relation].values, encoding, true,
            sources_of(dataset, relation).features->width() + 1};
  }

  std::size_t row_of(const Adjacency& adjacency, EdgeOffset edge) const {
    return are_edges ? adjacency.ids[edge] : adjacency.sources[edge];
  }
};

// Reads one of those features as its column had it.
class Measure {
 public:
  Measure(const Dataset& dataset, std::size_t relation, std::size_t measure)
      : from_(Measured::edges_of(dataset, relation)), is_sign_(measure >= kBelowZero) {
    measure %= kBelowZero;
    if (measure < from_.first || from_.encoding == nullptr) from_ = Measured::sources_of(dataset, relation);
    const std::size_t feature = feature_ = measure - from_.first;
    const TypeEncoding& type = *from_.encoding;
    for (const PartEncoding& part : type.parts) {
      const std::size_t index = feature - (part.first - (part.sparse ? type.embedding : 0));
      const Recipe& recipe = part.recipe;
      if (index >= part.width || recipe.columns.empty()) continue;
      name_ = recipe.columns[recipe.kind == PartKind::flags ? index : 0];
      if (has_words(recipe.kind))
        name_ += recipe.values.empty() ? fmt::format("#{}", index) : '=' + recipe.values[index];
      if (recipe.kind == PartKind::number) number_ = &recipe;
    }
    if (is_sign_) name_ += "<0";
  }

  const std::string& name() const { return name_; }
  bool is_number() const { return number_ != nullptr; }

  double of(const Adjacency& adjacency, EdgeOffset edge) const {
    const double value = value_of(adjacency, edge);
    return is_sign_ ? static_cast<double>(value < 0) : value;
  }

 private:
  double value_of(const Adjacency& adjacency, EdgeOffset edge) const {
    const auto& [dense, sparse, embedding] = *from_.features;
    const std::size_t source = from_.row_of(adjacency, edge);
    if (feature_ >= from_.features->width())
      return adjacency.weights == nullptr ? 1 : adjacency.weights[edge];
    if (feature_ >= dense.width) {
      const auto row =
          sparse.columns.subspan(sparse.offsets[source], sparse.offsets[source + 1] - sparse.offsets[source]);
      return std::ranges::binary_search(row, feature_ - dense.width) ? 1 : 0;
    }
    const std::size_t at = source * dense.width + feature_;
    const double stored = dense.halves.empty() ? dense.floats[at] : to_float(dense.halves[at]);
    if (number_ == nullptr) return stored;
    const double value = stored * number_->deviation[0] + number_->mean[0];
    // What is left of a zero once it has been standardised and rounded.
    if (std::abs(value) < 1e-6 * std::abs(number_->mean[0])) return 0;
    return number_->log ? std::copysign(std::expm1(std::min(std::abs(value), 600.0)), value) : value;
  }

  Measured from_;
  bool is_sign_;
  std::size_t feature_ = 0;
  std::string name_ = "weight";
  const Recipe* number_ = nullptr;
};

// Those before the time that examples are held out from.
template <class Visit>
void for_each_past_edge(const Dataset& dataset, std::size_t relation, const Visit& visit) {
  const Adjacency adjacency = dataset.graph.adjacency(relation);
  for (NodeId node = 0; node < target_count(dataset.graph, relation); ++node) {
    for (EdgeOffset edge = adjacency.bounds(node)[0]; edge < adjacency.bounds(node)[1]; ++edge) {
      if (adjacency.times[edge] < dataset.timed.held_out_from) visit(adjacency, edge);
    }
  }
}

std::vector<std::size_t> choose_among(const Dataset& dataset, std::size_t relation, const Measured& from) {
  constexpr std::size_t kMostOfAKind = 24;
  constexpr std::size_t kValuesOfACategory = 3;
  const DenseFeatures& dense = from.features->dense;
  const SparseFeatures& sparse = from.features->sparse;
  std::vector<std::size_t> uses(sparse.width);
  for_each_past_edge(dataset, relation, [&](const Adjacency& adjacency, EdgeOffset edge) {
    if (sparse.width == 0) return;
    const std::size_t row = from.row_of(adjacency, edge);
    for (std::size_t at = sparse.offsets[row]; at < sparse.offsets[row + 1]; ++at) ++uses[sparse.columns[at]];
  });
  std::vector<std::size_t> numbers;
  std::vector<std::size_t> values;
  for (const FeatureGroup& group : feature_groups(*from.encoding)) {
    const bool has_values = group.kind == PartKind::category || group.kind == PartKind::set;
    if (!has_values && group.kind != PartKind::number && group.kind != PartKind::flags) continue;
    std::vector<std::size_t> features(group.width);
    std::iota(features.begin(), features.end(), group.first);
    if (has_values) {
      std::ranges::stable_sort(features, std::greater(), [&, first = dense.width](std::size_t feature) {
        return uses[feature - first];
      });
      features.resize(std::min(features.size(), kValuesOfACategory));
    }
    std::ranges::copy(features, std::back_inserter(has_values ? values : numbers));
  }
  numbers.resize(std::min(numbers.size(), kMostOfAKind));
  std::copy_n(values.begin(), std::min(values.size(), kMostOfAKind), std::back_inserter(numbers));
  for (std::size_t& feature : numbers) feature += from.first;
  return numbers;
}

bool has_both_signs(const Dataset& dataset, std::size_t relation, std::size_t measure) {
  const Measure reader(dataset, relation, measure);
  bool has_negative = false;
  bool has_positive = false;
  if (!reader.is_number()) return false;
  for_each_past_edge(dataset, relation, [&](const Adjacency& adjacency, EdgeOffset edge) {
    const double value = reader.of(adjacency, edge);
    has_negative |= value < 0;
    has_positive |= value > 0;
  });
  return has_negative && has_positive;
}

}  // namespace

std::optional<Rhythm> rhythm_of(const Dataset& dataset, std::size_t relation) {
  const Adjacency adjacency = dataset.graph.adjacency(relation);
  if (adjacency.times == nullptr) return std::nullopt;
  std::vector<EdgeOffset> edges;
  std::vector<double> gaps;
  std::vector<std::pair<double, std::size_t>> lifetimes;  // With their occasions.
  std::size_t rows = 0;
  std::size_t occasions = 0;
  for (NodeId node = 0; node < target_count(dataset.graph, relation); ++node) {
    list_in_time(adjacency, node, dataset.timed.held_out_from, edges);
    if (edges.empty()) continue;
    const auto between = [&](EdgeOffset first, EdgeOffset last) {
      return span_between(adjacency.times[first], adjacency.times[last]);
    };
    const std::size_t before = gaps.size();
    for (std::size_t at = 1; at < edges.size(); ++at) {
      if (adjacency.times[edges[at]] != adjacency.times[edges[at - 1]])
        gaps.push_back(between(edges[at - 1], edges[at]));
    }
    lifetimes.emplace_back(between(edges.front(), edges.back()), gaps.size() - before + 1);
    rows += edges.size();
    occasions += lifetimes.back().second;
  }
  if (rows == lifetimes.size()) return std::nullopt;
  Rhythm rhythm = {static_cast<double>(rows) / static_cast<double>(occasions)};
  const auto middle = gaps.begin() + std::ssize(gaps) / 2;
  std::ranges::nth_element(gaps, middle);
  if (!gaps.empty()) rhythm.gap = *middle;
  std::ranges::sort(lifetimes);
  for (std::size_t at = 0, passed = 0; 2 * passed < occasions; passed += lifetimes[at++].second)
    rhythm.lifetime = lifetimes[at].first;
  return rhythm;
}

std::vector<std::size_t> choose_measures(const Dataset& dataset, std::size_t relation,
                                         bool counts_negatives) {
  const Measured sources = Measured::sources_of(dataset, relation);
  std::vector<std::size_t> measures = choose_among(dataset, relation, sources);
  bool has_weights = false;
  for_each_past_edge(dataset, relation, [&](const Adjacency& adjacency, EdgeOffset edge) {
    has_weights |= adjacency.weights != nullptr && adjacency.weights[edge] != 1;
  });
  if (has_weights) measures.push_back(sources.features->width());
  if (const Measured edges = Measured::edges_of(dataset, relation); edges.encoding != nullptr)
    std::ranges::copy(choose_among(dataset, relation, edges), std::back_inserter(measures));
  for (std::size_t at = 0, count = measures.size(); at < count && counts_negatives; ++at) {
    if (has_both_signs(dataset, relation, measures[at])) measures.push_back(measures[at] + kBelowZero);
  }
  return measures;
}

RunningSums::RunningSums(const Dataset& dataset, std::size_t relation, std::span<const std::size_t> measures)
    : RunningSums(dataset, relation, measures,
                  {dataset.graph.relations()[relation].name, dataset.graph.adjacency(relation),
                   target_count(dataset.graph, relation)}) {}

RunningSums::RunningSums(const Dataset& dataset, std::size_t relation, std::span<const std::size_t> measures,
                         const Rows& rows)
    : name_(rows.name), measures_{"rows"}, offsets_(rows.count + 1) {
  std::vector<Measure> readers;
  for (const std::size_t feature : measures)
    measures_.push_back(readers.emplace_back(dataset, relation, feature).name());
  const Adjacency& adjacency = rows.edges;
  if (adjacency.times == nullptr) return;
  // Calls `visit(node, edge, occasion, is_new)` for each edge; the last says whether it begins the occasion.
  const auto for_each_edge = [&](const auto& visit) {
    parallel_ranges(offsets_.size() - 1, kNodesAtOnce, [&](std::size_t begin, std::size_t end) {
      std::vector<EdgeOffset> edges;
      for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
        list_in_time(adjacency, node, kNever, edges);
        for (std::size_t at = 0, occasion = 0; at < edges.size(); ++at) {
          const bool is_new = at == 0 || adjacency.times[edges[at]] != adjacency.times[edges[at - 1]];
          occasion += is_new && at > 0 ? 1 : 0;
          visit(node, edges[at], occasion, is_new);
        }
      }
    });
  };
  for_each_edge(
      [&](NodeId node, EdgeOffset, std::size_t occasion, bool) { offsets_[node + 1] = occasion + 1; });
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  const std::size_t width = measures_.size();
  times_ = Array<Time>(offsets_[offsets_.size() - 1]);
  sums_ = Array<double>(times_.size() * width);
  for_each_edge([&](NodeId node, EdgeOffset edge, std::size_t occasion, bool is_new) {
    double* sums = &sums_[(offsets_[node] + occasion) * width];
    if (is_new && occasion > 0) std::copy_n(sums - width, width, sums);
    times_[offsets_[node] + occasion] = adjacency.times[edge];
    sums[0] += 1;
    for (std::size_t at = 0; at < readers.size(); ++at) sums[at + 1] += readers[at].of(adjacency, edge);
  });
}

std::vector<std::string> RunningSums::names(std::span<const HistoryWindow> windows) const {
  std::vector<std::string> names;
  for (const char* figure : {"first age", "last age", "gap", "overdue", "rate"})
    names.push_back(name_ + ": " + figure);
  const auto add_span = [&](const std::string& span, bool has_sums) {
    const std::string start = fmt::format("{}, {}: ", name_, span);
    if (has_sums) names.insert(names.end(), {start + "none", start + "occasions"});
    for (const std::string& measure : measures_) {
      if (has_sums) names.push_back(fmt::format("{}sum of {}", start, measure));
      names.push_back(fmt::format("{}mean of {}", start, measure));
    }
  };
  add_span("ever", true);
  for (const HistoryWindow& window : windows) add_span(window.name, true);
  for (const std::size_t count : kLatestOccasions) add_span(fmt::format("latest {}", count), false);
  return names;
}

double* RunningSums::read(NodeId node, Time time, std::span<const HistoryWindow> windows, double unit,
                          double* out) const {
  const Time* const first = times_.data() + offsets_[node];
  const Time* const end = std::lower_bound(first, times_.data() + offsets_[node + 1], time);
  const auto count = static_cast<double>(end - first);
  const auto age_of = [&](Time then) { return span_between(then, time) / unit; };
  const double first_age = count > 0 ? age_of(*first) : kNoFigure;
  const double last_age = count > 0 ? age_of(end[-1]) : kNoFigure;
  const double gap = count > 1 ? (first_age - last_age) / (count - 1) : kNoFigure;
  constexpr double kUnitsInAWindow = 30;
  for (const double figure :
       {first_age, last_age, gap, last_age / gap, kUnitsInAWindow * count / (first_age + kUnitsInAWindow)})
    *out++ = figure;

  const std::size_t width = measures_.size();
  const auto before = [&](const Time* place, std::size_t measure) {
    return place == first ? 0 : sums_[static_cast<std::size_t>(place - times_.data() - 1) * width + measure];
  };
  const auto add_span = [&](const Time* start, bool has_sums) {
    const auto occasions = static_cast<double>(end - start);
    const double share = occasions > 0 ? 1 / occasions : kNoFigure;
    if (has_sums) {
      *out++ = occasions == 0 ? 1 : 0;
      *out++ = occasions;
    }
    for (std::size_t measure = 0; measure < width; ++measure) {
      const double sum = before(end, measure) - before(start, measure);
      if (has_sums) *out++ = sum;
      *out++ = sum * share;
    }
  };
  add_span(first, true);
  for (const HistoryWindow& window : windows)
    add_span(std::lower_bound(first, end, earlier_by(time, window.span)), true);
  for (const std::size_t latest : kLatestOccasions)
    add_span(end - std::min<std::ptrdiff_t>(end - first, static_cast<std::ptrdiff_t>(latest)), false);
  return out;
}

}  // namespace gnntrain
