#include "dataset/likeness.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "base/half.h"
#include "io/cell_text.h"

namespace gnntrain {
namespace {

constexpr double kTimesLarger = 8;
constexpr std::size_t kEnoughRows = 20;

// Some runs of consecutive rows, so that few pages of a mapped table are touched.
DenseFeatures sample_of(const DenseFeatures& dense) {
  constexpr std::size_t kRuns = 16;
  constexpr std::size_t kMostValues = std::size_t{1} << 18;
  if (dense.width == 0) return {};
  const std::size_t rows = (dense.floats.size() + dense.halves.size()) / dense.width;
  const std::size_t length = divide_up(kMostValues, kRuns * dense.width);
  Array<float> values;
  for (std::size_t run = 0; run < kRuns; ++run) {
    const std::size_t first = run * rows / kRuns;
    const std::size_t end = std::min(first + length, (run + 1) * rows / kRuns);
    for (std::size_t at = first * dense.width; at < end * dense.width; ++at)
      values.push_back(dense.halves.empty() ? dense.floats[at] : to_float(dense.halves[at]));
  }
  return {dense.width, std::move(values)};
}

std::vector<double> sizes_of(const NodeFeatures& features) {
  constexpr std::size_t kMostEntries = 100'000;
  const DenseFeatures sample = sample_of(features.dense);
  std::vector<double> sizes(sample.width + 1);
  const double share = static_cast<double>(sample.width) / static_cast<double>(sample.floats.size());
  for (std::size_t at = 0; at < sample.floats.size(); ++at)
    sizes[at % sample.width] += std::abs(sample.floats[at]) * share;
  const auto entries = features.sparse.values.first(std::min(features.sparse.values.size(), kMostEntries));
  for (const float value : entries) sizes.back() += std::abs(value) / static_cast<double>(entries.size());
  std::ranges::replace_if(
      sizes, [](double size) { return !std::isfinite(size); }, 0.0);
  return sizes;
}

// In training, at most a sixteenth of a standardised column lies four deviations from 0.
bool warn_of_column(const DenseFeatures& sample, const PartEncoding& part) {
  const std::size_t rows = sample.floats.size() / sample.width;
  std::size_t far = 0;
  double mean = 0;
  double squares = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const double value = sample.floats[row * sample.width + part.first];
    far += std::abs(value) > 4 ? 1 : 0;
    mean += value / static_cast<double>(rows);
    squares += value * value / static_cast<double>(rows);
  }
  const double spread = std::sqrt(std::max(squares - mean * mean, 0.0));
  const bool has_shrunk = rows >= kEnoughRows && spread > 1e-6 && spread < 0.03 && std::abs(mean) > 0.2;
  if (4 * far <= rows && !has_shrunk) return false;
  const Recipe& recipe = part.recipe;
  spdlog::warn(
      "column {} is unlike that of training: its {}mean is {:.4g} and was {:.4g}, and its deviation is "
      "{:.4g} and was {:.4g}; check its unit",
      quote(recipe.columns[0]), recipe.log ? "logarithm's " : "", mean * recipe.deviation[0] + recipe.mean[0],
      recipe.mean[0], spread * recipe.deviation[0], recipe.deviation[0]);
  return true;
}

void warn_of_sizes(const NodeType& type, const TypeEncoding& saved, const std::vector<double>& now,
                   const std::vector<double>& then) {
  if (now.size() != then.size() || type.count == 0) return;
  std::vector<bool> is_judged(now.size(), true);
  for (const PartEncoding& part : saved.parts) {
    const bool is_column = part.recipe.kind == PartKind::number || part.recipe.kind == PartKind::date ||
                           part.recipe.kind == PartKind::flags;
    if (is_column && !part.sparse && saved.components == 0)
      std::fill_n(is_judged.begin() + static_cast<std::ptrdiff_t>(part.first), part.width, false);
  }
  double sum_now = 0;
  double sum_then = 0;
  for (std::size_t at = 0; at < now.size(); ++at) {
    sum_now += is_judged[at] ? now[at] : 0;
    sum_then += is_judged[at] ? then[at] : 0;
  }
  const bool has_enough = type.count >= kEnoughRows;
  if (sum_then > 0 &&
      (sum_now > kTimesLarger * sum_then || (has_enough && kTimesLarger * sum_now < sum_then))) {
    return spdlog::warn("each {}'s features are about {:.3g} times as large as in training; check their unit",
                        type.name, sum_now / sum_then);
  }
  const double usual = sum_then / static_cast<double>(now.size());
  for (std::size_t at = 0; at + 1 < now.size() && has_enough; ++at) {
    if (is_judged[at] && then[at] > 0 && now[at] > kTimesLarger * std::max(then[at], usual))
      return spdlog::warn(
          "each {}'s feature {} is about {:.3g} times as large as in training; check its unit", type.name, at,
          now[at] / then[at]);
  }
}

}  // namespace

bool warn_of_columns(const DenseFeatures& dense, const TypeEncoding& saved) {
  const DenseFeatures sample = sample_of(dense);
  bool named = false;
  for (const PartEncoding& part : saved.parts) {
    if (part.recipe.kind == PartKind::number && saved.components == 0) named |= warn_of_column(sample, part);
  }
  return named;
}

Profile profile_of(const Dataset& dataset, const DenseFeatures& own) {
  const Graph& graph = dataset.graph;
  Profile profile;
  for (const NodeFeatures& features : dataset.features) profile.sizes.push_back(sizes_of(features));
  if (own.width > 0) profile.sizes.push_back(sizes_of({own}));
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    const Adjacency adjacency = graph.adjacency(relation);
    const std::size_t nodes = graph.types()[graph.relations()[relation].target_type].count;
    double reached = 0;
    for (NodeId node = 0; node < nodes; ++node) reached += adjacency.degree(node) > 0 ? 1 : 0;
    profile.reached.push_back(nodes == 0 ? 1 : reached / static_cast<double>(nodes));
  }
  return profile;
}

void warn_if_unlike(const Dataset& dataset, const DenseFeatures& own, const Encoding& saved,
                    const Profile& trained) {
  constexpr double kNoticeableShare = 0.1;
  const Graph& graph = dataset.graph;
  const Profile now = profile_of(dataset, own);
  if (own.width > 0 && trained.sizes.size() > saved.types.size())
    warn_of_sizes({"row", own.floats.size() / own.width}, *saved.own, now.sizes.back(), trained.sizes.back());

  for (std::size_t type = 0; type < graph.types().size(); ++type) {
    const TypeEncoding& encoding = saved.type(graph.types()[type].name);
    const auto place = static_cast<std::size_t>(&encoding - saved.types.data());
    if (!warn_of_columns(dataset.features[type].dense, encoding) && place < trained.sizes.size())
      warn_of_sizes(graph.types()[type], encoding, now.sizes[type], trained.sizes[place]);
  }
  for (std::size_t at = 0; at < std::min(now.reached.size(), trained.reached.size()); ++at) {
    if (now.reached[at] >= (1 - kNoticeableShare) * trained.reached[at]) continue;
    const Relation& relation = graph.relations()[at];
    spdlog::warn(
        "{} reach {:.0f}% of the {}, and reached {:.0f}% in training; check that the edges are those of "
        "these nodes",
        graph.is_plain() ? "edges" : "the edges of " + relation.name, 100 * now.reached[at],
        graph.types().size() == 1 ? "nodes" : "nodes of type " + graph.types()[relation.target_type].name,
        100 * trained.reached[at]);
  }
}

}  // namespace gnntrain
