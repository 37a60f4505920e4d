// The splits that are the user's or a benchmark's own, each source's latest links, and repeats.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "support/link_files.h"
#include "support/test_data.h"
#include "support/torch_files.h"
#include "support/training_run.h"
#include "task/links/link_examples.h"

namespace gnntrain::testing {
namespace {

using Keys = LinkFiles::Keys;

// Users and items, with times.
struct Orders : LinkFiles {
  Orders() {
    write("links.yaml", R"(
task: {type: link_prediction}
model: {hidden: 4}
data:
  cache: false
  undirected: true
  edge_types: {bought: {path: edges.csv, time: time, source_type: user, target_type: item}}
)");
  }

  std::string config_fault(const Keys& keys) const {
    return error_text<ConfigError>([&] { load(keys); });
  }
};

const std::string kPerSource = "data.split={by: time, per: source, train: 0.8, val: 0.1}";

std::array<std::size_t, 3> sizes_of(const Task& task) {
  return {task.count(Split::train), task.count(Split::val), task.count(Split::test)};
}

// A ring of five nodes as an OGB link set. Node 0 has the most links.
struct LinkSet : LinkFiles {
  LinkSet() {
    write("set/raw/edge.csv", "0,1\n0,2\n0,3\n1,2\n");
    write("set/raw/num-node-list.csv", "5\n");
    write("links.yaml", "data: {path: set, cache: false}\ntask: {type: link_prediction, cutoffs: [1, 2]}\n");
  }

  void side(const std::string& file, const PickledItems& arrays) const {
    write("set/split/" + file, torch_file(pickled_dictionary(arrays)));
  }
};

}  // namespace

TEST_CASE(
    "the links' own split comes from files or from a column, and only its training links pass messages") {
  const LinkFiles files;
  files.edges("a,b\nb,c\nc,a\n");
  files.write("val.csv", "source,target\na,d\nb,a\n");
  files.write("test.csv", "source,target\nd,c\nd,a\ne,a\n");
  files.write("all.csv",
              "source,target,side\nd,a,test\na,b,train\nb,c,Train\nb,a,val\nb,e,\na,d,valid\nc,a,train\n"
              "d,c,test\n,c,val\ne,a,test\n");
  const Keys from_files = {"data.undirected=true", "data.edges.val=" + (files / "val.csv").string(),
                           "data.edges.test=" + (files / "test.csv").string()};
  const Keys from_column = {"data.undirected=true", "data.edges.path=" + (files / "all.csv").string(),
                            "data.edges.split=side", "data.edges.unknown_nodes=drop"};
  for (Keys keys : {from_files, from_column}) {
    const LinkTask task = files.load(keys);
    CHECK((ids_of(task, Split::train) == IdPairs{{"a", "b"}, {"b", "c"}, {"c", "a"}}));
    CHECK((ids_of(task, Split::val) == IdPairs{{"a", "d"}}));
    CHECK((ids_of(task, Split::test) == IdPairs{{"d", "c"}, {"e", "a"}}));
    CHECK(task.dataset().graph.edge_count() == 6);
    CHECK(contains(files.log.text(), "2 held-out rows repeat a link of an earlier side"));
    TaskRequest request = task_request(files.experiment(keys));
    request.predicts = true;
    CHECK(LinkTask(request).dataset().graph.edge_count() >= 12);
    keys.emplace_back("data.split={train: 1, val: 0}");
    CHECK(files.load(keys).count(Split::train) >= 6);
  }
  files.write("all.csv", "source,target,side\na,b,train\nb,c,later\n");
  CHECK(contains(error_text<DataError>([&] { files.load(from_column); }), "all.csv:3"));
  CHECK(contains(error_text<ConfigError>([&] {
                   files.load({from_files[1], from_column[2]});
                 }),
                 "either the column"));
}

TEST_CASE(
    "an own split that follows the times hides all later edges, and any other scores each link in time") {
  const Orders files;
  files.edges("a,x,1,train\na,y,2,train\nb,x,3,val\nb,y,4,test\n", ",time,side");
  const std::string split = "data.edge_types.bought.split=side";
  CHECK(files.load({split}).usual_metric() == Metric(Metric::recall, 20));
  files.edges("a,x,1,train\na,y,5,train\nb,x,3,val\nb,y,4,test\n", ",time,side");
  CHECK(files.load({split}).traits().have_own_graphs);
  CHECK(files.load({split}).usual_metric() == Metric::mrr);
  CHECK(contains(files.config_fault({split, "model.overlap=true"}), "some are later than held-out ones"));
  CHECK(contains(files.config_fault({split, "task.repeats=true"}), "later than held-out ones"));
  CHECK(contains(files.config_fault({split, "task.target=bought_reverse"}), "no table of links to predict"));
}

TEST_CASE("each source's latest links are held out, with ties in the table's order and shares rounded down") {
  const Orders files;
  std::string rows = "a,last,9\n";
  for (int item = 8; item >= 0; --item) rows += fmt::format("a,i{0},5\nb,i{0},{0}\n", item);
  files.edges(rows + "a,i8,20\n", ",time");
  const LinkTask task = files.load({kPerSource});
  CHECK((ids_of(task, Split::test) == IdPairs{{"a", "last"}}));
  CHECK((ids_of(task, Split::val) == IdPairs{{"a", "i0"}}));
  CHECK(task.count(Split::train) == 8 + 9);
  CHECK(task.dataset().graph.times().empty());
  CHECK_FALSE(task.traits().have_times);
  CHECK(task.dataset().graph.edge_count() == 2 * 17);
  CHECK(task.as_the_test_sees_it()->dataset().graph.edge_count() == 2 * 18);
  CHECK(contains(task.baselines(nullptr, nullptr, {}).text, "Other sources' later links"));
  CHECK(contains(files.config_fault({"data.split.per=source"}), "goes with `by: time`"));
  CHECK(contains(files.config_fault({kPerSource, "data.edge_types.bought.time=null"}), "have no times"));
}

TEST_CASE("with repeats a pair is a link each time, and a held-out repeat is no edge") {
  const Orders files;
  files.edges("a,x,1\na,x,1\na,x,2\nb,y,3\nb,x,4\na,x,5\nb,y,6\na,y,7\n", ",time");
  const std::string by_time = "data.split={by: time, val_from: 5, test_from: 6}";
  CHECK(sizes_of(files.load({by_time})) == std::array<std::size_t, 3>{3, 0, 1});
  for (const char* key : {"data.undirected=true", "data.undirected=false"}) {
    const LinkTask task = files.load({by_time, "task.repeats=true", "task.cutoffs=[1]", key});
    CHECK(sizes_of(task) == std::array<std::size_t, 3>{4, 1, 2});
    CHECK(task.dataset().graph.adjacency(0).degree(0) == 2);
    // The user a has bought x the most, and b has bought x and y once each.
    CHECK(task.baselines(nullptr, nullptr, {}).rules[1].val.value()[{Metric::recall, 1}] == 1);
  }
  const LinkTask latest = files.load({"data.split={by: time, per: source, train: 0.5, val: 0.25}",
                                      "task.repeats=true", "data.undirected=false"});
  CHECK(sizes_of(latest) == std::array<std::size_t, 3>{5, 1, 1});
  CHECK(latest.dataset().graph.edge_count() == 3);
  CHECK(contains(files.config_fault({"task.repeats=true"}), "needs a split by time"));
}

TEST_CASE("a model's own held-out repeats are scored again, but not once it has trained on them") {
  const Orders files;
  files.edges("a,x,1\nb,y,2\na,x,5\nb,y,6\n", ",time");
  const auto request_for = [&](const char* split) {
    return task_request(files.experiment({split, "task.repeats=true"}));
  };
  TaskRequest request = request_for("data.split={by: time, val_from: 5, test_from: 6}");
  for (const auto& [split, val] : {std::pair{"data.split={by: time, val_from: 5, test_from: 6}", 1U},
                                   {"data.split={by: time, val_from: 6, test_from: 6}", 0U}}) {
    TrainedOn trained_on;
    LinkTask(request_for(split)).add_training_examples(trained_on);
    request.trained_on = &trained_on;
    CHECK(sizes_of(LinkTask(request)) == std::array<std::size_t, 3>{2, val, 1});
  }
}

TEST_CASE("a directed link is known by its direction, and again once it has none") {
  const LinkFiles files;
  files.edges("a,b,1\nb,c,2\nc,d,3\nb,a,5\na,d,6\n", ",time");
  const auto load = [&](Keys keys, const TrainedOn* trained_on) {
    keys.emplace_back("data.edges.time=time");
    TaskRequest request = task_request(files.experiment(keys));
    request.trained_on = trained_on;
    return LinkTask(request);
  };
  const std::string split = "data.split={by: time, val_from: 5, test_from: 6}";
  const std::string early = "data.split={by: time, val_from: 2, test_from: 6}";
  const std::string undirected = "data.undirected=true";
  const auto scored = [&](const Keys& trained, const Keys& now) {
    TrainedOn trained_on;
    load(trained, nullptr).add_training_examples(trained_on);
    return load(now, &trained_on).count(Split::val);
  };
  CHECK(scored({split}, {split}) == 1);
  CHECK(scored({split, "task.repeats=true"}, {split, "task.repeats=true"}) == 1);
  CHECK(scored({"data.split={by: time, val_from: 6, test_from: 6}"}, {split}) == 0);
  CHECK(scored({split, undirected}, {split}) == 0);
  CHECK(load({early, undirected}, nullptr).count(Split::val) == 2);
  CHECK(scored({split}, {early, undirected}) == 0);

  // An answer gives a link away, unless these data train on that too.
  TrainedOn trained_on;
  load({split}, nullptr).add_training_examples(trained_on);
  files.edges("b,c,2\nb,a,5\na,d,6\n", ",time");
  CHECK(load({split}, &trained_on).count(Split::val) == 0);
}

TEST_CASE("a target that only later links name is no candidate, and a link to it is missed") {
  const Orders files;
  files.edges("a,x,1\nb,x,2\nb,y,3\nc,z,4\nc,x,8\na,new,9\nb,new,9\nb,newer,9\n", ",time");
  Keys keys = {"data.split={by: time, val_from: 5, test_from: 5}", "task.cutoffs=[200]"};
  const auto check = [&](std::size_t new_targets, double share) {
    const LinkTask task = files.load(keys);
    const Links& links = task.links();
    CHECK(links.new_targets.size() == new_targets);
    LinkExamples examples;
    draw_held_out_examples(links, {}, 0, links.known, links.test, 0, 4, examples);
    for (std::size_t link = 0; link < examples.size(); ++link) {
      CHECK(examples.has_negatives(link));
      for (const NodeId negative : examples.targets_of(link).subspan(1))
        CHECK_FALSE(links.new_targets.has(negative));
    }
    for (const Baseline& rule : task.baselines(nullptr, nullptr, {}).rules) {
      CHECK(rule.test.value()[{Metric::hits, 200}] == share);
      CHECK((rule.test.value()[{Metric::recall, 200}] == 1) == (new_targets == 0));
    }
    return task.baselines(nullptr, nullptr, {});
  };
  const Baselines unlisted = check(2, 0.25);
  const Scores& popularity = unlisted.rules[0].test.value();
  CHECK(popularity[Metric::mrr] == 0.25);
  CHECK(popularity[{Metric::recall, 200}].value() == doctest::Approx(1.0 / 3));
  CHECK(popularity[Metric::auc] == 1);
  CHECK(contains(unlisted.text, "unknown until after training: 3 links"));

  // An edge of another type, or a table, tells of them beforehand.
  files.write("kinds.csv", "source,target\nnew,toy\n");
  keys.insert(keys.end(),
              {"task.target=bought",
               fmt::format("data.edge_types.is={{path: {}, source_type: item, target_type: kind}}",
                           (files / "kinds.csv").string())});
  check(1, 0.75);
  files.write("items.csv", "id\nx\ny\nz\nnew\nnewer\n");
  keys.push_back(fmt::format("data.node_types={{user: {{}}, kind: {{}}, item: {{path: {}}}}}",
                             (files / "items.csv").string()));
  check(0, 1);
}

TEST_CASE("where the held-out links lie ahead, a third baseline goes by what was popular of late") {
  const Orders files;
  files.edges("a,old,1\nb,old,2\nc,old,3\nd,late,4\ne,late,9\n", ",time");
  const Baselines ahead = files.load({"data.split={by: time, val_from: 9, test_from: 9}", "task.cutoffs=[1]"})
                              .baselines(nullptr, nullptr, {});
  REQUIRE(ahead.rules.size() == 3);
  CHECK(ahead.rules[0].test.value()[{Metric::recall, 1}] == 0);
  CHECK(ahead.rules[2].test.value()[{Metric::recall, 1}] == 1);
  CHECK(files.load().baselines(nullptr, nullptr, {}).rules.size() == 2);
}

TEST_CASE("an OGB link set is scored against its one list of negatives, in the direction that it lists") {
  const LinkSet files;
  const PickledItems train = {{"edge", pickled_array({0, 0, 0, 1, 1, 2, 3, 2}, {4, 2}, true)}};
  // The targets of the negatives have 2, 1 and 0 links, and those of the held-out links 3, 2 and 0.
  const PickledItems held_out = {{"edge", pickled_array({4, 0, 3, 1, 3, 4}, {3, 2})},
                                 {"edge_neg", pickled_array({4, 2, 2, 3, 1, 4}, {3, 2})}};
  files.side("target/train.pt", train);
  files.side("target/valid.pt", held_out);
  files.side("target/test.pt", held_out);
  files.side("whole/split_dict.pt", {{"train", pickled_dictionary(train)},
                                     {"valid", pickled_dictionary(held_out)},
                                     {"test", pickled_dictionary(held_out)}});
  CHECK(files.load().usual_metric() == Metric(Metric::hits, 20));
  files.write("set/RELEASE_v1.txt", "# Release note for ogbl-ppa\n");
  for (const char* key : {"data.split=auto", "data.split.index=1"}) {
    const LinkTask task = files.load({key});
    CHECK(task.usual_metric() == Metric(Metric::hits, 100));
    CHECK(sizes_of(task) == std::array<std::size_t, 3>{4, 3, 3});
    CHECK(task.dataset().graph.edge_count() == 8);
    const Scores test = task.baselines(nullptr, nullptr, {}).rules[0].test.value();
    CHECK(test[{Metric::hits, 1}] == 1.0 / 3);
    CHECK(test[{Metric::hits, 2}] == 2.0 / 3);
    CHECK(test[{Metric::hits, 100}] == 1);
    CHECK(test[Metric::auc].value() == doctest::Approx((3 + 2.5 + 0.5) / 9));
  }
  files.side("target/test.pt", {{"edge", pickled_array({4, 5}, {1, 2})}});
  CHECK(contains(error_text<DataError>([&] { files.load(); }), "names the node 5"));
}

TEST_CASE("an OGB link set with negatives for each link is directed, and measured by the MRR") {
  const LinkSet files;
  files.side("time/train.pt",
             {{"source_node", pickled_array({0, 0, 0, 1})}, {"target_node", pickled_array({1, 2, 3, 2})}});
  PickledItems held_out = {{"source_node", pickled_array({4, 3})},
                           {"target_node", pickled_array({1, 2})},
                           {"target_node_neg", pickled_array({1, 2, 0, 0, 1, 4}, {2, 3})}};
  files.side("time/valid.pt", held_out);
  files.side("time/test.pt", held_out);
  const LinkTask task = files.load();
  CHECK(task.usual_metric() == Metric::mrr);
  CHECK(task.dataset().graph.edge_count() == 4);
  CHECK(task.baselines(nullptr, nullptr, {}).rules[0].test.value()[Metric::mrr].value() ==
        doctest::Approx((1 / 2.5 + 1) / 2));
  held_out[2].second = pickled_array({1, 2, 0}, {3, 1});
  files.side("time/test.pt", held_out);
  CHECK(contains(error_text<DataError>([&] { files.load(); }), "does not fit the other arrays"));
}

TEST_CASE("popularity repeats the figures of OGB's evaluator, in each form of the files" *
          needs_test_data()) {
  const LinkFiles files;
  for (const auto& [name, forms, val, test] :
       {std::tuple{"collab", 3, 0.167273, 0.174545}, std::tuple{"citation2", 2, 0.165612, 0.206569}}) {
    for (int form = 0; form < forms; ++form) {
      const LinkTask task = files.load({"data.edges=null", fmt::format("data.split.index={}", form),
                                        "data.path=" + (test_data("datasets/cora-ogbl") / name).string()});
      const Baseline popularity = task.baselines(nullptr, nullptr, {}).rules[0];
      CHECK(std::abs(popularity.val.value()[task.usual_metric()].value() - val) < 1e-6);
      CHECK(std::abs(popularity.test.value()[task.usual_metric()].value() - test) < 1e-6);
    }
  }
}

}  // namespace gnntrain::testing
