#include "task/timed/history.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "cli/timed_shop.h"
#include "experiment/experiment.h"
#include "sample/neighbor_sampler.h"
#include "sample/row_order.h"
#include "table/edge_columns.h"

namespace gnntrain::testing {

namespace {

std::unique_ptr<Task> load_shop(const Shop& shop, const std::string& task,
                                std::vector<std::string> overrides = {}) {
  const Experiment experiment = read_experiment({(shop / (task + ".yaml")).string(), std::move(overrides)});
  return import_task(experiment, task_request(experiment));
}

}  // namespace

TEST_CASE_FIXTURE(Shop, "a history's figures are those of the rows before its time") {
  const std::unique_ptr<Task> task =
      load_shop(*this, "spend", {"data.node_types.sale.features.amount={type: number, transform: log}"});
  const Dataset& dataset = task->dataset();
  REQUIRE(dataset.graph.relations()[0].name == "sale_user");
  const Time one = steps_in_one(dataset.time_unit);
  const std::vector<HistoryWindow> windows = {{"7", 7 * one}};
  const RunningSums sums(dataset, 0, choose_measures(dataset, 0, true));
  const std::vector<std::string> names = sums.names(windows);
  std::vector<double> figures(names.size());
  for (NodeId user = 0; user < kUsers; ++user) {
    for (std::size_t time = 0; time <= kEnd; time += 5) {
      REQUIRE(sums.read(user, static_cast<Time>(time) * one, windows, static_cast<double>(one),
                        figures.data()) == figures.data() + figures.size());
      const auto check = [&](const std::string& name, double expected) {
        const double found = figures.at(
            static_cast<std::size_t>(std::ranges::find(names, "sale_user" + name) - names.begin()));
        CHECK_MESSAGE((std::isnan(expected) ? std::isnan(found) : std::abs(found - expected) < 1e-3), name,
                      ": ", found, " and ", expected);
      };
      std::map<std::size_t, double> amounts;  // By age.
      double recent_rows = 0;
      double recent_amount = 0;
      double total = 0;
      for (const Sale& sale : sales) {
        if (sale.user != user || sale.time >= time) continue;
        const auto amount = static_cast<double>(sale.amount);
        amounts[time - sale.time] += amount;
        total += amount;
        recent_rows += time - sale.time <= 7 ? 1 : 0;
        recent_amount += time - sale.time <= 7 ? amount : 0;
      }
      const auto occasions = static_cast<double>(amounts.size());
      check(", ever: occasions", occasions);
      check(", ever: sum of amount", total);
      check(", ever: mean of amount", total / occasions);
      check(", 7: sum of rows", recent_rows);
      check(", 7: sum of amount", recent_amount);
      check(", latest 1: mean of amount", amounts.empty() ? NAN : amounts.begin()->second);
      check(": last age", amounts.empty() ? NAN : static_cast<double>(amounts.begin()->first));
      check(": first age", amounts.empty() ? NAN : static_cast<double>(amounts.rbegin()->first));
    }
  }
}

TEST_CASE_FIXTURE(Shop,
                  "latest takes the most recent rows or edges, and of one time the last in their table") {
  for (Sale& sale : sales) sale.time -= sale.time % 9;
  write_sales();
  std::ranges::stable_sort(sales, {}, &Sale::time);
  for (const std::string name : {"spend", "visits"}) {
    const std::unique_ptr<Task> task = load_shop(*this, name);
    const Dataset& dataset = task->dataset();
    const Graph& graph = dataset.graph;
    const std::size_t relation = name == "spend" ? 0 : 1;
    const EdgeWeighting weighting(graph, Reduction::mean);
    NeighborSampler sampler({.graph = &graph,
                             .weighting = &weighting,
                             .config = {SamplerType::latest, {4}},
                             .plan = {{.edges = true}, {}},
                             .has_times = true,
                             .order = RowOrder::for_sampler(graph, SamplerType::latest, false, true)});
    for (NodeId user = 0; user < kUsers; ++user) {
      std::vector<std::string> expected;
      for (const Sale& sale : sales) {
        if (fmt::format("u{}", sale.user) == dataset.ids[0][user] && sale.time < 72)
          expected.insert(expected.begin(),
                          name == "spend" ? fmt::format("s{}", sale.id) : fmt::format("i{}", sale.item));
      }
      expected.resize(4);
      NodeId row = user;
      sampler.begin();
      sampler.add_targets(0, {&row, 1}, 72 * steps_in_one(dataset.time_unit));
      const Neighborhood& drawn = sampler.draw(0);
      const std::size_t type = graph.relations()[relation].source_type;
      std::vector<std::string> found;
      for (const NodeId place : drawn.hops[0][relation].sources)
        found.push_back(dataset.ids[type][drawn.nodes[type][place]]);
      CHECK(fmt::format("{}", fmt::join(found, " ")) == fmt::format("{}", fmt::join(expected, " ")));
    }
  }
}

}  // namespace gnntrain::testing
