#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>

#include "base/random.h"
#include "support/data_files.h"
#include "task/leaks.h"
#include "task/nodes/node_task.h"
#include "task/survey.h"

namespace gnntrain::testing {
namespace {

struct Findings : DataFiles {
  // The table is sorted by label, which by itself gives nothing away. `cells(label, row)` are further
  // columns.
  template <class Cells>
  std::string leaks_with(const std::string& header, const Cells& cells) {
    std::string text = "id,label,noise," + header + "\n";
    for (int row = 0; row < 600; ++row)
      text += fmt::format("{},c{},{}.5,{}\n", row, row / 200, random() % 1'000'000, cells(row / 200, row));
    nodes(text);
    return fmt::format("{}", fmt::join(find_node_leaks(load({"split={train: 0.6, val: 0.2}"})).found, "\n"));
  }

  std::mt19937 random{3};
};

TEST_CASE_FIXTURE(Findings,
                  "a copy of the label is found under any spelling, and a merely good feature is not") {
  CHECK(leaks_with("good,same", [&](int label, int row) {
          return fmt::format("{},1", row % 10 == 0 ? random() % 3 : label);
        }).empty());
  CHECK(leaks_with("code", [&](int label, int) {
          return fmt::format("{}.{}", (label + 1) % 3, random() % 999);
        }).starts_with("column 'code' gives the label away"));
  CHECK(leaks_with("shelf", [](int label, int row) {
          return fmt::format("s{}{}", row % 2, label);
        }).starts_with("column 'shelf' gives"));
  CHECK(leaks_with("a,idle,b", [](int label, int row) {
          return fmt::format("{:d},{},{:d}", label == 0, row / 7 % 2, label == 1);
        }).starts_with("the combination of the columns 'a', 'b' gives"));
}

TEST_CASE("a copy of the label is found in a table of a few dozen rows, and an unrelated column is not") {
  LabelledSample sample;
  for (std::uint32_t row = 0; row < 32; ++row) {
    const RandomWords words = random_words({3, 4}, row);
    sample.labels.push_back(below(words[0], 4));
    sample.rows.push_back(
        {{0, static_cast<float>(1 + sample.labels.back())}, {1, 1 + unit_interval(words[1])}});
  }
  const std::vector<FeatureGroup> groups = {{PartKind::number, 0, 1, {"copy"}},
                                            {PartKind::number, 1, 1, {"noise"}}};
  CHECK(find_giveaways(sample, groups) == std::vector<std::string>{"column 'copy'"});
}

TEST_CASE_FIXTURE(Findings, "rows that repeat across the split are counted, unless few rows are possible") {
  std::string text = "id,label,side,size,flag\n";
  for (int row = 0; row < 40; ++row)
    text += fmt::format("{},{},{},{},{}\n", row, row % 2, row < 30 ? "train" : "test", row % 37, row / 2 % 2);
  nodes(text);
  const auto leaks = [&](const char* features) {
    return find_node_leaks(
               load({"split=auto", "nodes.split=side", std::string("nodes.features=") + features}))
        .found;
  };
  CHECK(contains(leaks("{size: number}").at(0), "3 of 10 test nodes"));
  CHECK(leaks("{flag: number}").empty());
}

TEST_CASE_FIXTURE(Findings, "dirty rows and lopsided classes are counted") {
  nodes("id,label,side,size,unit\na,x,train,1,5\nb,x,train,2,5\nc,y,test,3,5\nd,x,,4,5\n");
  edges("source,target\na,b\na,b\nb,c\nd,d\n");
  const Dataset dataset = load({"split=auto", "nodes.split=side"});
  Survey survey;
  survey_graph(dataset, survey);
  survey_labels(dataset, "node", survey);
  const std::string all = fmt::format("{}{}", survey.text, fmt::join(survey.warnings, "\n"));
  for (const char* part :
       {"no edge joins 1 node", "edges leave 1 node", "every row: column 'unit'\n", "1 repeated edge",
        "1 self loop", "1 class, such as 'y'", "no validation nodes", "66.7%", "split: 1 node"}) {
    CHECK_MESSAGE(contains(all, part), std::string(part), " is not in\n", all);
  }
}

}  // namespace
}  // namespace gnntrain::testing
