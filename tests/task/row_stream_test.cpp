#include "task/rows/row_stream.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <numeric>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "experiment/batch_estimate.h"
#include "support/click_files.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/pyarrow.h"
#include "support/training_run.h"
#include "task/metrics/scores.h"
#include "task/rows/row_batches.h"
#include "task/rows/row_task.h"

namespace gnntrain::testing {
namespace {

using Keys = std::vector<std::string>;
using Numbers = std::vector<long>;

struct Clicks : ScratchFolder {
  Clicks() { write_click_files(*this); }

  Experiment experiment(const Keys& keys = {}, const std::string& name = "rows.yaml") const {
    return read_experiment({(path() / name).string(), keys});
  }
  // With each row's number as its first dense feature.
  RowTask numbered(Keys keys = {}) const {
    keys.emplace_back("data.rows.features.n=number");
    return RowTask(task_request(experiment(keys)));
  }

  LogCapture log;
};

// The numbers of one rank's rows, step by step.
std::vector<Numbers> steps_of(const Rows& rows, RowPlan plan, std::uint64_t first, std::uint64_t end) {
  plan.pieces = rows.survey.pieces;
  plan.rows = rows.count(plan.side);
  const auto& parts = rows.encoding().parts;
  const PartEncoding& part =
      *std::ranges::find_if(parts, [](const PartEncoding& each) { return each.recipe.columns[0] == "n"; });
  RowStream stream(rows, plan, first, end);
  std::vector<Numbers> steps;
  StepRows taken;
  for (std::uint64_t step = first; step < end; ++step) {
    stream.take(step, taken);
    CHECK(taken.rows.size() + taken.other_rows == plan.rows_of(step));
    steps.emplace_back();
    for (const auto& [piece, row] : taken.rows)
      steps.back().push_back(
          std::lround(piece->dense[row * rows.dense_width() + part.first] * part.recipe.deviation[0] +
                      part.recipe.mean[0]));
  }
  return steps;
}

Numbers joined(const std::vector<Numbers>& steps) {
  Numbers all;
  for (const Numbers& step : steps) all.insert(all.end(), step.begin(), step.end());
  return all;
}

Numbers counting(long first, std::size_t count) {
  Numbers all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

void check_each_row_once(const Rows& rows, std::size_t count) {
  for (const std::size_t ranks : {1U, 2U, 3U, 7U}) {
    Numbers all;
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      const Numbers own = joined(steps_of(
          rows, {.steps_per_epoch = 11, .pieces_per_window = 2, .seed = 5, .rank = rank, .ranks = ranks}, 11,
          22));
      CHECK(own.size() - count / ranks <= 1);
      all.insert(all.end(), own.begin(), own.end());
    }
    CHECK_FALSE(std::ranges::is_sorted(all));
    std::ranges::sort(all);
    CHECK((all == counting(0, count)));
  }
}

// The numbers of all ranks' rows in each step before `end`, if each stint knows only those before it.
std::vector<Numbers> steps_of_stints(const Rows& rows, RowPlan plan, const std::vector<Stint>& stints,
                                     std::uint64_t end) {
  std::vector<Numbers> all(end);
  for (std::size_t at = 0; at < stints.size(); ++at) {
    plan.stints.push_back(stints[at]);
    plan.ranks = stints[at].ranks;
    const std::uint64_t first = stints[at].first_step;
    for (plan.rank = 0; plan.rank < plan.ranks; ++plan.rank) {
      std::uint64_t step = first;
      for (const Numbers& own :
           steps_of(rows, plan, first, at + 1 < stints.size() ? stints[at + 1].first_step : end)) {
        CHECK(own.size() + 1 - rows.count(plan.side) / plan.steps_per_epoch / plan.ranks <= 2);
        std::ranges::copy(own, std::back_inserter(all[step++]));
      }
    }
  }
  return all;
}

void check_each_row_once_in_stints(const Rows& rows, long count) {
  const std::vector<std::vector<Stint>> histories = {{{0, 1}, {4, 2}},
                                                     {{0, 3}, {1, 1}},
                                                     {{0, 2}, {3, 3}, {7, 2}},
                                                     {{0, 7}, {9, 2}, {10, 5}},
                                                     {{0, 2}, {11, 3}},
                                                     {{0, 2}, {5, 4}, {13, 1}, {14, 3}, {20, 4}},
                                                     {{0, 1}, {1, 2}, {2, 1}, {3, 2}, {4, 3}, {5, 1}}};
  for (std::size_t history = 0; history < histories.size(); ++history) {
    const RowPlan plan = {.steps_per_epoch = 11, .pieces_per_window = 1 + history % 3, .seed = history};
    const std::vector<Numbers> steps = steps_of_stints(rows, plan, histories[history], 22);
    for (const long first : {0, 11}) {
      Numbers epoch = joined({steps.begin() + first, steps.begin() + first + 11});
      CHECK_FALSE(std::ranges::is_sorted(epoch));
      std::ranges::sort(epoch);
      CHECK_MESSAGE((epoch == counting(0, static_cast<std::size_t>(count))), "history ", history, ", step ",
                    first);
    }
  }
}

}  // namespace

TEST_CASE("an epoch has each row once, however often the number of ranks changes within it") {
  const Clicks files;
  for (const int threads : {1, 3})
    with_threads(threads, [&] { check_each_row_once_in_stints(files.numbered().rows(), 1003); });
  files.write("train/a.csv", click_rows(0, 20));
  for (const char* name : {"train/b.csv", "train/d.csv"}) std::filesystem::remove(files / name);
  check_each_row_once_in_stints(files.numbered().rows(), 20);
}

TEST_CASE("after a change of ranks a resume finds its place, and the next epoch is that of an unbroken run") {
  const Clicks files;
  const RowTask task = files.numbered();
  RowPlan plan = {.steps_per_epoch = 10, .pieces_per_window = 2, .seed = 1, .rank = 1, .ranks = 2};
  const std::vector<Numbers> unbroken = steps_of(task.rows(), plan, 10, 20);
  plan.stints = {{0, 3}, {4, 2}};
  const std::vector<Numbers> changed = steps_of(task.rows(), plan, 4, 20);
  CHECK((steps_of(task.rows(), plan, 7, 20) == std::vector(changed.begin() + 3, changed.end())));
  CHECK((unbroken == std::vector(changed.begin() + 6, changed.end())));
}

TEST_CASE("an epoch has each row once, on any number of ranks, from uneven files or from one piece") {
  const Clicks files;
  check_each_row_once(files.numbered().rows(), 1003);
  files.write("train/a.csv", click_rows(0, 20));
  for (const char* name : {"train/b.csv", "train/d.csv"}) std::filesystem::remove(files / name);
  check_each_row_once(files.numbered().rows(), 20);
}

TEST_CASE("Parquet's row groups, and the parts of a long text with quoted line ends, hold each row once" *
          needs_pyarrow()) {
  const Clicks files;
  files.write("all.csv", click_rows(0, 9000));
  run_pyarrow(files, R"(
from pyarrow import csv, compute
table = csv.read_csv('all.csv')
table = table.set_column(4, 'tags', compute.split_pattern(table['tags'], '|'))
table = table.add_column(0, 'record', pa.array([{'a': 1, 'b': 2}] * 9000))
os.mkdir('groups')
pq.write_table(table[:8000], 'groups/a.parquet', row_group_size=5000)
pq.write_table(table[8000:].select(table.column_names[::-1]), 'groups/b.parquet', row_group_size=333)
note = '"' + 'x' * 1000 + '\n1,2\n' + 'y' * 1000 + '"'
open('long.csv', 'w').writelines(line[:-1] + ',' + (note if at else 'note') + '\n' for at, line in enumerate(open('all.csv')))
)");
  const auto load = [&](const char* name) {
    return files.numbered({"data.rows.train=" + (files / name).string(), "data.rows.shuffle_buffer=6000"});
  };
  const RowTask groups = load("groups");
  CHECK(groups.rows().survey.pieces.size() == (2 + 1 + 4) + 2);
  check_each_row_once(groups.rows(), 9000);
  const RowTask text = load("long.csv");
  CHECK(std::ranges::any_of(text.rows().survey.pieces,
                            [](const RowPiece& piece) { return piece.part.first_row > 0; }));
  check_each_row_once(text.rows(), 9000);
  CHECK(groups.rows().encoding().parts[2].recipe.values == text.rows().encoding().parts[2].recipe.values);
}

TEST_CASE(
    "the order follows from the seed and the epoch, a resume finds its place, and held-out rows keep "
    "theirs") {
  const Clicks files;
  const RowTask task = files.numbered();
  const Rows& rows = task.rows();
  RowPlan plan = {.steps_per_epoch = 10, .pieces_per_window = 2, .seed = 1};
  std::vector<Numbers> whole;
  with_threads(1, [&] { whole = steps_of(rows, plan, 0, 20); });
  with_threads(3,
               [&] { CHECK((steps_of(rows, plan, 7, 20) == std::vector(whole.begin() + 7, whole.end()))); });
  CHECK(whole[0] != whole[10]);
  plan.seed = 2;
  CHECK(steps_of(rows, plan, 0, 1)[0] != whole[0]);
  CHECK((joined(steps_of(rows, {.side = Split::test, .steps_per_epoch = 3}, 0, 3)) == counting(3000, 202)));
}

TEST_CASE("a random split of rows keeps groups together, and statistics are those of the training rows") {
  const Clicks files;
  const Keys keys = {"data.rows.train=null", "data.rows.val=null", "data.rows.test=null",
                     "data.rows.path=" + (files / "train").string()};
  const RowTask task = files.numbered(keys);
  const Rows& rows = task.rows();
  CHECK(rows.count(Split::train) + rows.count(Split::val) + rows.count(Split::test) == 1003);
  const Numbers train = joined(steps_of(rows, {}, 0, 1));
  std::set<long> groups;
  for (const long row : train) groups.insert(row / 4);
  for (const long row : joined(steps_of(rows, {.side = Split::test}, 0, 1)))
    CHECK_FALSE(groups.contains(row / 4));
  CHECK(
      rows.encoding().parts.back().recipe.mean[0] ==
      doctest::Approx(std::accumulate(train.begin(), train.end(), 0.0) / static_cast<double>(train.size())));
}

TEST_CASE("held-out rows change no weight, and pass no messages") {
  const Clicks files;
  const auto weights = [&] {
    const Experiment experiment = files.experiment({"train.eval_every=never"});
    return Run(experiment, RowTask(task_request(experiment))).model();
  };
  const std::string before = weights();
  files.write("test.csv", click_rows(5000, 9) + "1,d,1e9,new,new,u,i,1\n");
  CHECK((weights() == before));

  files.write("train/a.csv", "user,item,clicked\na,x,1\nb,x,0\nb,y,1\n");
  for (const char* name : {"train/b.csv", "train/d.csv"}) std::filesystem::remove(files / name);
  files.write("val.csv", "user,item,clicked\na,y,1\n");
  files.write("test.csv", "user,item,clicked\nb,x,1\n");
  const RowTask task(
      task_request(files.experiment({"data.rows.features=[]", "data.rows.group=null"}, "graph.yaml")));
  CHECK(task.dataset().graph.edge_count() == 4);  // a and x, and b and y, in both directions.
}

TEST_CASE("no edge between the nodes of a batch's rows is in that batch") {
  const Clicks files;
  const Experiment experiment = files.experiment({"sampler.fanout=[all,all]"}, "graph.yaml");
  const RowTask task(task_request(experiment));
  const Dataset& dataset = task.dataset();
  TrialBatches trials(experiment, task, BatchPlan(3));
  StepRows taken;
  const RowPlan plan = {task.rows().survey.pieces,
                        Split::train,
                        task.count(Split::train),
                        schedule_of(experiment, task).steps_per_epoch(),
                        2,
                        experiment.seed};
  RowStream stream(task.rows(), plan, 0, 1);
  stream.take(0, taken);
  std::set<std::pair<NodeId, NodeId>> own;
  for (const auto& [piece, row] : taken.rows) own.emplace(piece->nodes[2 * row], piece->nodes[2 * row + 1]);
  REQUIRE(std::ranges::any_of(own, [&](const auto& pair) {
    return std::ranges::count(dataset.graph.adjacency(0).neighbors(pair.second), pair.first) > 0;
  }));

  const Neighborhood& batch = trials.sample(0);
  for (const std::vector<SampledEdges>& hop : batch.hops) {
    for (std::size_t relation = 0; relation < 2; ++relation) {
      const SampledEdges& edges = hop[relation];
      CHECK(edges.sources.size() > 100);
      std::size_t shown = 0;
      for (std::size_t row = 0; row < edges.rows(); ++row) {
        for (std::size_t at = edges.offsets[row]; at < edges.offsets[row + 1]; ++at) {
          const NodeId source = batch.nodes[relation][edges.sources[at]];
          const NodeId target = batch.nodes[1 - relation][row];
          shown += own.count(relation == 0 ? std::pair(source, target) : std::pair(target, source));
        }
      }
      CHECK(shown == 0);
    }
  }
}

TEST_CASE(
    "map@K is over whole groups, counts ties against the model, and leaves out groups without a click") {
  std::vector<GroupedRow> rows = {{1, {0.9F, false}}, {2, {0.5F, true}},  {3, {1, false}},
                                  {1, {0.8F, true}},  {2, {0.5F, false}}, {1, {0.1F, true}}};
  CHECK(mean_average_precision(rows, 12).value.value() ==
        doctest::Approx(((1.0 / 2 + 2.0 / 3) / 2 + 1.0 / 2) / 2));
  CHECK(mean_average_precision(rows, 2).value.value() == doctest::Approx((1.0 / 2 / 2 + 1.0 / 2) / 2));
  CHECK(mean_average_precision(rows, 1).value == 0);
  CHECK_FALSE(mean_average_precision(std::span(rows).last(1), 12).value);
}

}  // namespace gnntrain::testing
