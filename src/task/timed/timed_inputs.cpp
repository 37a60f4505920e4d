#include "task/timed/timed_inputs.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "dataset/table_schema.h"
#include "table/edge_columns.h"
#include "table/time_span.h"

namespace gnntrain {

namespace {

// With a window of 30 days, ages count days.
constexpr double kAgeUnitsInASpan = 30;

}  // namespace

TimedInputs::TimedInputs(const Dataset& dataset, const TaskRequest& request, std::vector<std::size_t> roles,
                         Time window)
    : dataset_(dataset),
      roles_(std::move(roles)),
      is_saved_(request.data.use.saved != nullptr),
      histories_(dataset.features.size()),
      rhythms_(dataset.graph.relations().size()) {
  const TableSchema schema = schema_of(request.data);
  for (const TableSchema::Nodes& nodes : schema.nodes)
    has_age_.push_back(request.model.time_encoding && nodes.config->time);
  for (const TableSchema::Edges& edges : schema.edges) {
    if (request.model.time_encoding && request.data.edge_features && edges.config->time)
      aged_relations_.insert(
          {edges.relation.name, edges.reverse.value_or(reverse_name(edges.relation.name))});
  }
  for (std::size_t relation = 0; relation < rhythms_.size() && !is_saved_; ++relation) {
    if (std::ranges::count(roles_, dataset.graph.relations()[relation].target_type) > 0)
      rhythms_[relation] = rhythm_of(dataset, relation);
  }
  const auto steps = static_cast<double>(steps_in_one(dataset.time_unit));
  if (const Encoding* saved = request.data.use.saved) {
    if (!saved->time)
      throw DataError({saved->file}, "this model was not trained on examples with times",
                      "give the data as they were in training");
    encoding_ = *saved->time;
  } else {
    encoding_.age_unit = (window > 0 ? static_cast<double>(window) : usual_span()) / steps / kAgeUnitsInASpan;
  }
  age_unit_ = encoding_.age_unit * steps;
  if (!request.model.history) return;
  choose_windows(request.model, age_unit_ * kAgeUnitsInASpan);
  for (const std::size_t type : std::set(roles_.begin(), roles_.end())) add_history(type);
}

// Twice the usual time between occasions.
double TimedInputs::usual_span() const {
  std::vector<double> gaps;
  for (const std::optional<Rhythm>& rhythm : rhythms_) {
    if (rhythm && rhythm->gap > 0) gaps.push_back(rhythm->gap);
  }
  std::ranges::sort(gaps);
  constexpr double kSecondsInAMonth = 30 * 86'400;
  const double otherwise = dataset_.time_unit.is_date ? kSecondsInAMonth : kAgeUnitsInASpan;
  return gaps.empty() ? otherwise * static_cast<double>(steps_in_one(dataset_.time_unit))
                      : 2 * gaps[gaps.size() / 2];
}

// Where nodes live for very many spans, two more windows bridge the way to all time.
void TimedInputs::choose_windows(const ModelConfig& model, double span) {
  std::vector<std::string> names = model.history.value();
  if (model.chooses_windows()) {
    std::vector<double> spans = {span / 4, span, 3 * span, 12 * span};
    double longest = 0;
    for (const std::optional<Rhythm>& rhythm : rhythms_)
      longest = std::max(longest, rhythm ? rhythm->lifetime / 4 : 0);
    if (longest > 8 * spans.back()) spans.insert(spans.end(), {std::sqrt(spans.back() * longest), longest});
    names.clear();
    for (const double each : spans) names.push_back(rounded_span_text(each, dataset_.time_unit));
  }
  for (const std::string& name : names)
    windows_.push_back(
        {name, span_in(dataset_.time_unit, name, "model.history", model.origin.of("history"))});
}

void TimedInputs::add_history(std::size_t type) {
  History& history = histories_[type];
  auto& measures = encoding_.histories[key_of(type)].measures;
  for (std::size_t relation = 0; relation < rhythms_.size(); ++relation) {
    const Relation& ends = dataset_.graph.relations()[relation];
    if (ends.target_type != type) continue;
    if (rhythms_[relation]) measures[ends.name] = choose_measures(dataset_, relation);
    if (!measures.contains(ends.name)) continue;
    const RunningSums& sums = history.relations.emplace_back(dataset_, relation, measures.at(ends.name));
    std::ranges::move(sums.names(windows_), std::back_inserter(history.names));
  }
  if (is_saved_) find_saved_figures(type);
}

void TimedInputs::find_saved_figures(std::size_t type) {
  History& history = histories_[type];
  auto place = history.names.begin();
  for (const std::string& name : encoding_.histories.at(key_of(type)).names) {
    place = std::find(place, history.names.end(), name);
    if (place == history.names.end())
      throw DataError(
          fmt::format("the model was trained on the figure {}, which these data do not give", quote(name)),
          "keep model.history and the edge types as they were in training");
    history.kept.push_back(static_cast<std::size_t>(place++ - history.names.begin()));
  }
}

void TimedInputs::read(const History& history, NodeId node, Time time, std::vector<double>& figures) const {
  figures.resize(history.names.size());
  double* out = figures.data();
  for (const RunningSums& sums : history.relations) out = sums.read(node, time, windows_, age_unit_, out);
}

// A figure that never varies, or that repeats another, is dropped.
void TimedInputs::fit(const HeadRows& sample) {
  for (std::size_t type = 0; type < histories_.size() && !is_saved_; ++type) {
    History& history = histories_[type];
    std::vector<std::vector<double>> columns(history.names.size());
    std::vector<double> figures;
    for (std::size_t role = 0; role < roles_.size(); ++role) {
      for (std::size_t row = 0; roles_[role] == type && row < sample.times.size(); ++row) {
        if (sample.nodes[role][row] == kNoNode) continue;
        read(history, sample.nodes[role][row], sample.times[row], figures);
        for (std::size_t at = 0; at < figures.size(); ++at) {
          if (std::isfinite(figures[at])) columns[at].push_back(squashed(figures[at]));
        }
      }
    }
    std::set<std::uint64_t> seen;
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const std::vector<double>& values = columns[at];
      const auto count = static_cast<double>(values.size());
      double mean = 0;
      double variance = 0;
      for (const double value : values) mean += value / count;
      for (const double value : values) variance += (value - mean) * (value - mean) / count;
      const bool varies = variance > 1e-12 * mean * mean && variance > 0;
      if (!varies || !seen.insert(XXH3_64bits(values.data(), values.size() * sizeof(double))).second)
        continue;
      HistoryEncoding& own = encoding_.histories.at(key_of(type));
      history.kept.push_back(at);
      own.names.push_back(history.names[at]);
      own.mean.push_back(mean);
      own.deviation.push_back(std::sqrt(variance));
    }
  }
}

std::vector<std::string> TimedInputs::window_names() const {
  std::vector<std::string> names;
  for (const HistoryWindow& window : windows_) names.push_back(window.name);
  return names;
}

void TimedInputs::give_ages(Dataset& dataset) const {
  const std::vector<Relation>& relations = dataset.graph.relations();
  for (std::size_t relation = 0; relation < relations.size(); ++relation) {
    if (!aged_relations_.contains(relations[relation].name)) continue;
    dataset.edge_features.resize(relations.size());
    dataset.edge_features[relation].age_unit = age_unit_;
  }
}

void TimedInputs::add_widths(ModelShape& shape) const {
  for (std::size_t type = 0; type < shape.inputs.size(); ++type) {
    shape.inputs[type].age_width = has_age_[type] ? kAgeWidth : 0;
    shape.inputs[type].history_width = histories_[type].kept.size();
  }
}

void TimedInputs::write_history(std::size_t type, std::span<const NodeId> nodes, std::span<const Time> times,
                                float* out) const {
  constexpr double kFarthest = 5;
  const History& history = histories_[type];
  const HistoryEncoding& fitted = encoding_.histories.at(key_of(type));
  std::vector<double> scales;
  for (const double deviation : fitted.deviation) scales.push_back(1 / deviation);
  std::vector<double> figures;
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    read(history, nodes[row], times[row], figures);
    for (std::size_t at = 0; at < history.kept.size(); ++at) {
      const double figure = figures[history.kept[at]];
      const double standard =
          std::clamp((squashed(figure) - fitted.mean[at]) * scales[at], -kFarthest, kFarthest);
      *out++ = std::isfinite(figure) ? static_cast<float>(standard) : 0;
    }
  }
}

void TimedInputs::add_to(const Neighborhood& neighborhood, Batch& batch) const {
  for (std::size_t type = 0; type < histories_.size(); ++type) {
    const std::span<const NodeId> nodes = neighborhood.nodes[type];
    const std::span<const Time> times = neighborhood.timed[type].times;
    NodeRows& rows = batch.types[type];
    const std::span<float> ages =
        batch.buffer.host(rows.ages = batch.buffer.add<float>(has_age_[type] ? nodes.size() * kAgeWidth : 0));
    for (std::size_t row = 0; row < ages.size() / kAgeWidth; ++row) {
      write_age(span_between(dataset_.timed.time_of(type, nodes[row]), times[row]) / age_unit_,
                &ages[row * kAgeWidth]);
    }
    rows.history = batch.buffer.add<float>(rows.counts[0] * histories_[type].kept.size());
    if (rows.history.count > 0)
      write_history(type, nodes.first(rows.counts[0]), times, batch.buffer.host(rows.history).data());
  }
}

std::size_t TimedInputs::bytes() const {
  std::size_t bytes = 0;
  for (const History& history : histories_) {
    for (const RunningSums& sums : history.relations) bytes += sums.bytes();
  }
  return bytes;
}

}  // namespace gnntrain
