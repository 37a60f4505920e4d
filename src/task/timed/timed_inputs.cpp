#include "task/timed/timed_inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "dataset/table_schema.h"
#include "io/spill.h"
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
  const PreferDisk on_disk(request.shards_edges);
  choose_windows(request.model, age_unit_ * kAgeUnitsInASpan);
  for (const std::size_t type : std::set(roles_.begin(), roles_.end()))
    add_history(type, request.data.edge_features);
  if (!request.data.rows || !request.data.edge_features) return;
  const auto columns = std::views::keys(request.data.rows->nodes);
  add_pairs(schema, {columns.begin(), columns.end()});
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

void TimedInputs::add_history(std::size_t type, bool counts_negatives) {
  History& history = histories_[type];
  HistoryEncoding& own = encoding_.histories[key_of(type)];
  for (std::size_t relation = 0; relation < rhythms_.size(); ++relation) {
    const Relation& ends = dataset_.graph.relations()[relation];
    if (ends.target_type != type) continue;
    if (rhythms_[relation]) own.measures[ends.name] = choose_measures(dataset_, relation, counts_negatives);
    if (!own.measures.contains(ends.name)) continue;
    const RunningSums& sums = history.relations.emplace_back(dataset_, relation, own.measures.at(ends.name));
    history.figures.add(sums.names(windows_));
  }
  if (is_saved_) history.figures.find_saved(own);
}

void TimedInputs::add_pairs(const TableSchema& schema, const std::vector<std::string>& role_names) {
  auto& measures = encoding_.pairs.measures;
  for (const Meeting& meeting : list_meetings(schema, dataset_.graph)) {
    std::vector<std::pair<std::size_t, std::size_t>> ends;
    for (std::size_t target = 0; target < role_names.size(); ++target) {
      for (std::size_t other = 0; other < role_names.size(); ++other) {
        if (target != other && roles_[target] == meeting.target_type && roles_[other] == meeting.other_type)
          ends.emplace_back(target, other);
      }
    }
    if (ends.empty()) continue;
    if (!is_saved_) measures[meeting.name] = choose_measures(dataset_, meeting.relation, true);
    if (!measures.contains(meeting.name)) continue;
    pairs_.push_back({{dataset_, meeting, measures.at(meeting.name)}, ends});
    for (const auto& [target, other] : ends)
      pair_figures_.add(pairs_.back().sums.names(windows_),
                        fmt::format("{} with {}, ", role_names[target], role_names[other]));
  }
  if (is_saved_) pair_figures_.find_saved(encoding_.pairs);
}

void TimedInputs::read(const History& history, NodeId node, Time time, double* out) const {
  for (const RunningSums& sums : history.relations) out = sums.read(node, time, windows_, age_unit_, out);
}

void TimedInputs::read_pairs(const HeadRows& rows, std::size_t row, double* out) const {
  for (const auto& [sums, roles] : pairs_) {
    for (const auto& [target, other] : roles)
      out = sums.read(rows.nodes[target][row], rows.nodes[other][row], rows.times[row], windows_, age_unit_,
                      out);
  }
}

void TimedInputs::fit(const HeadRows& sample) {
  if (is_saved_) return;
  for (std::size_t type = 0; type < histories_.size(); ++type) {
    if (histories_[type].relations.empty()) continue;
    std::vector<std::pair<NodeId, Time>> seen;
    for (std::size_t role = 0; role < roles_.size(); ++role) {
      for (std::size_t row = 0; roles_[role] == type && row < sample.times.size(); ++row) {
        if (sample.nodes[role][row] != kNoNode) seen.emplace_back(sample.nodes[role][row], sample.times[row]);
      }
    }
    histories_[type].figures.fit(
        seen.size(),
        [&](std::size_t row, double* out) { read(histories_[type], seen[row].first, seen[row].second, out); },
        encoding_.histories.at(key_of(type)));
  }
  pair_figures_.fit(
      sample.times.size(), [&](std::size_t row, double* out) { read_pairs(sample, row, out); },
      encoding_.pairs);
  if (pair_figures_.count() > 0) return;
  // No pair met twice.
  pairs_.clear();
  encoding_.pairs = {};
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
    shape.inputs[type].history_width = histories_[type].figures.count();
  }
  shape.own.history_width = pair_figures_.count();
}

void TimedInputs::add_to(const Neighborhood& neighborhood, const HeadRows& head, Batch& batch) const {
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
    const History& history = histories_[type];
    rows.history = batch.buffer.add<float>(rows.counts[0] * history.figures.count());
    history.figures.write([&](std::size_t row, double* out) { read(history, nodes[row], times[row], out); },
                          batch.buffer.host(rows.history));
  }
  batch.own.history = batch.buffer.add<float>(head.times.size() * pair_figures_.count());
  pair_figures_.write([&](std::size_t row, double* out) { read_pairs(head, row, out); },
                      batch.buffer.host(batch.own.history));
}

std::size_t TimedInputs::bytes() const {
  std::size_t bytes = 0;
  for (const History& history : histories_) {
    for (const RunningSums& sums : history.relations) bytes += sums.bytes();
  }
  for (const PairHistory& pair : pairs_) bytes += pair.sums.bytes();
  return bytes;
}

}  // namespace gnntrain
