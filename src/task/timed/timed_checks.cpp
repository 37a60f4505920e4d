// What `check` says of examples with times.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/number_text.h"
#include "table/edge_columns.h"
#include "task/held_labels.h"
#include "task/links/link_relations.h"
#include "task/timed/timed_task.h"

namespace gnntrain {

namespace {

// A row that each example of a sample sees: its own, that of a node that it names, or one hop from there.
struct SeenRows {
  std::string whose;  // Completes "column 'x'".
  const NodeFeatures* features = nullptr;
  const TypeEncoding* encoding = nullptr;
  std::vector<NodeId> rows;  // kNoNode where there is none.
};

NodeId latest_neighbor(const Adjacency& adjacency, NodeId node, Time time) {
  NodeId latest = kNoNode;
  Time when = kAlways;
  if (node == kNoNode) return latest;
  for (EdgeOffset edge = adjacency.bounds(node)[0]; edge < adjacency.bounds(node)[1]; ++edge) {
    const Time own = adjacency.times == nullptr ? kAlways : adjacency.times[edge];
    if (own >= time || own < when) continue;
    latest = adjacency.sources[edge];
    when = own;
  }
  return latest;
}

std::vector<SeenRows> rows_seen_by(const Dataset& dataset, const std::vector<NodeId>& sample) {
  const TimedExamples& examples = dataset.timed.examples;
  const Graph& graph = dataset.graph;
  std::vector<SeenRows> seen;
  const auto add = [&](std::size_t type, auto row_of) {
    SeenRows& own = seen.emplace_back(
        SeenRows{" of " + graph.types()[type].name, &dataset.features[type], &dataset.encoding.types[type]});
    for (const NodeId example : sample) own.rows.push_back(row_of(example));
  };
  if (dataset.encoding.own) seen.push_back({"", &examples.features, dataset.encoding.own.get(), sample});
  for (std::size_t role = 0; role < examples.types.size(); ++role) {
    const std::span<const NodeId> nodes = examples.nodes[role];
    add(examples.types[role], [&](NodeId example) { return nodes[example]; });
    for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
      if (graph.relations()[relation].target_type != examples.types[role]) continue;
      const Adjacency adjacency = graph.adjacency(relation);
      add(graph.relations()[relation].source_type, [&](NodeId example) {
        return latest_neighbor(adjacency, nodes[example], examples.times[example]);
      });
    }
  }
  return seen;
}

std::vector<std::string> find_telling_columns(const Dataset& dataset, const std::vector<NodeId>& sample,
                                              const SeenRows& seen) {
  constexpr std::size_t kFewestExamples = 30;
  LabelledSample labelled = {.are_numbers = dataset.targets.kind == LabelKind::number};
  for (std::size_t at = 0; at < sample.size(); ++at) {
    if (seen.rows[at] == kNoNode) continue;
    read_row(*seen.features, seen.rows[at], labelled.rows.emplace_back());
    labelled.labels.push_back(label_of(dataset, sample[at]));
  }
  return labelled.rows.size() < kFewestExamples ? std::vector<std::string>()
                                                : find_giveaways(labelled, feature_groups(*seen.encoding));
}

// Whether the times are plain numbers that count years.
bool are_years(const Dataset& dataset) {
  const Time one = steps_in_one(dataset.time_unit);
  return !dataset.time_unit.is_date && std::ranges::all_of(dataset.timed.examples.times, [&](Time time) {
    return time == kNever || (time / one >= 1500 && time / one < 2200);
  });
}

// Since 1970. A year stands for its end.
double day_of(Time time, TimeUnit unit) {
  const double value = static_cast<double>(time) / static_cast<double>(steps_in_one(unit));
  return unit.is_date ? value / 86'400 : (value + 1 - 1970) * 365.2425 + 1;
}

// The columns of dates in which some rows have one that is later than the example which sees them.
std::vector<std::string> find_later_dates(const Dataset& dataset, const std::vector<NodeId>& sample,
                                          const SeenRows& seen) {
  std::vector<std::string> names;
  const DenseFeatures& dense = seen.features->dense;

  for (const auto& [recipe, first, width, sparse] : seen.encoding->parts) {
    if (recipe.kind != PartKind::date || dense.floats.empty() || recipe.log) continue;
    std::size_t later = 0;
    for (std::size_t at = 0; at < sample.size(); ++at) {
      if (seen.rows[at] == kNoNode) continue;
      const double days =
          dense.floats[seen.rows[at] * dense.width + first] * recipe.deviation[0] + recipe.mean[0];
      const bool is_filled_in = !recipe.fill.empty() && std::abs(days - recipe.fill[0]) < 1e-3;
      const double now = day_of(dataset.timed.examples.times[sample[at]], dataset.time_unit);
      later += !is_filled_in && days - 1e-3 > now ? 1 : 0;
    }
    if (100 * later > sample.size()) names.push_back("column " + quote(recipe.columns[0]));
  }
  return names;
}

// The share of neighbours in the lists that the two put in different orders.
double disagreement(const std::vector<double>& one, const std::vector<double>& other) {
  const auto order = [](double a, double b) {
    return std::abs(a - b) <= 1e-5 * std::abs(a) ? 0 : a < b ? 1 : -1;
  };
  double count = 0;
  for (std::size_t at = 1; at < one.size(); ++at)
    count += order(one[at - 1], one[at]) != order(other[at - 1], other[at]) ? 1 : 0;
  return count / static_cast<double>(one.size());
}

// The numbers of an example's node that go with a total over all its rows, and not with that total so far.
void find_final_totals(const Dataset& dataset, const std::vector<NodeId>& sample, std::size_t role,
                       std::size_t relation, std::set<std::string>& found) {
  constexpr std::size_t kFewestExamples = 100;
  const TimedExamples& examples = dataset.timed.examples;
  const std::size_t type = examples.types[role];
  std::vector<FeatureGroup> groups = feature_groups(dataset.encoding.types[type]);
  std::erase_if(groups, [](const FeatureGroup& group) { return group.kind != PartKind::number; });
  const DenseFeatures& dense = dataset.features[type].dense;
  if (groups.empty() || dense.floats.empty() || !rhythm_of(dataset, relation)) return;
  const RunningSums sums(dataset, relation, choose_measures(dataset, relation, false));
  const std::vector<std::string> names = sums.names({});
  std::vector<std::vector<double>> so_far(names.size());
  std::vector<std::vector<double>> at_last(names.size());
  std::vector<std::vector<double>> columns(groups.size());
  std::vector<double> figures(names.size());
  for (const NodeId example : sample) {
    const NodeId node = examples.nodes[role][example];
    if (node == kNoNode) continue;
    for (const auto& [time, lists] : {std::pair{examples.times[example], &so_far}, {kNever, &at_last}}) {
      sums.read(node, time, {}, 1, figures.data());
      for (std::size_t at = 0; at < figures.size(); ++at) (*lists)[at].push_back(figures[at]);
    }
    for (std::size_t at = 0; at < groups.size(); ++at)
      columns[at].push_back(dense.floats[node * dense.width + groups[at].first]);
  }
  for (std::size_t column = 0; column < groups.size() && columns[0].size() >= kFewestExamples; ++column) {
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (disagreement(columns[column], at_last[at]) < 0.02 &&
          disagreement(columns[column], so_far[at]) > 0.1)
        found.insert(groups[column].describe() + " of " + dataset.graph.types()[type].name);
    }
  }
}

}  // namespace

void survey_times(const Dataset& dataset, Survey& survey) {
  std::vector<std::vector<std::string>> rows = {
      {"times", "train", "val", "test"}, {"examples"}, {"distinct"}, {"earliest"}, {"latest"}};
  for (const Split side : {Split::train, Split::val, Split::test}) {
    std::set<Time> times;
    for (const NodeId example : dataset.split.on(side)) times.insert(dataset.timed.examples.times[example]);
    rows[1].push_back(grouped(dataset.split.on(side).size()));
    rows[2].push_back(grouped(times.size()));
    rows[3].push_back(times.empty() ? "" : time_text(*times.begin(), dataset.time_unit));
    rows[4].push_back(times.empty() ? "" : time_text(*times.rbegin(), dataset.time_unit));
  }
  survey.text += text_table(rows);
  std::vector<std::string> untimed;
  for (std::size_t relation = 0; relation < dataset.graph.relations().size(); ++relation) {
    if (!has_times(dataset.graph, relation)) untimed.push_back(dataset.graph.relations()[relation].name);
  }
  if (!untimed.empty())
    survey.text += fmt::format(
        "Every example sees all edges of {}, which have no time. If some came about later, give them "
        "one.\n\n",
        fmt::join(untimed, ", "));
}

// A column that was filled in when the tables were exported may tell only of the latest examples, so each
// side is judged alone.
Leaks find_timed_leaks(const Dataset& dataset, bool has_labels) {
  std::set<std::string> telling;
  std::set<std::string> later;
  std::set<std::string> totals;
  const bool compares_dates = dataset.time_unit.is_date || are_years(dataset);
  for (const Split side : {Split::train, Split::val, Split::test}) {
    const std::vector<NodeId>& examples = dataset.split.on(side);
    std::vector<NodeId> sample;
    for (const std::size_t place : shuffled_places(examples.size(), shape_of(dataset).dense_width()))
      sample.push_back(examples[place]);
    for (const SeenRows& seen : rows_seen_by(dataset, sample)) {
      for (const std::string& name :
           has_labels ? find_telling_columns(dataset, sample, seen) : std::vector<std::string>())
        telling.insert(name + seen.whose);
      if (!compares_dates) continue;
      for (const std::string& name : find_later_dates(dataset, sample, seen)) later.insert(name + seen.whose);
    }
    const std::vector<std::size_t>& types = dataset.timed.examples.types;
    for (std::size_t role = 0; side == Split::train && role < types.size(); ++role) {
      for (std::size_t relation = 0; relation < dataset.graph.relations().size(); ++relation) {
        if (dataset.graph.relations()[relation].target_type == types[role])
          find_final_totals(dataset, sample, role, relation, totals);
      }
    }
  }
  Leaks leaks = {fmt::format(
      "single columns, up to one hop from an example, that give the label away{} or sum up later rows",
      compares_dates ? ", hold later dates" : "")};
  for (const std::string& name : totals)
    leaks.found.push_back(name +
                          " sums up all of a node's rows, also those after an example; leave it out, as the "
                          "history has such figures");
  report_giveaways({telling.begin(), telling.end()}, "label", leaks.found);
  for (const std::string& name : later)
    leaks.found.push_back(name +
                          " holds dates that are later than the examples which see them, and so may give the "
                          "label away; leave it out, unless they are planned beforehand");
  return leaks;
}

}  // namespace gnntrain
