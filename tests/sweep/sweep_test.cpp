#include "sweep/sweep.h"

#include <doctest/doctest.h>

#include <set>

#include "base/error.h"
#include "support/errors.h"

namespace gnntrain::testing {

TEST_CASE("a grid splits at commas that belong to no value, and refuses what cannot be meant") {
  CHECK(parse_axes({"a=[1,2],{x: 1, y: 2},'p,q',3"})[0].values ==
        std::vector<std::string>{"[1,2]", "{x: 1, y: 2}", "'p,q'", "3"});
  for (const char* bad : {"a", "=1", "a=", "a=1,,2", "a=1,1", "seed=1,2"})
    CHECK_THROWS_AS(parse_axes({bad}), ConfigError);
  CHECK_THROWS_AS(parse_axes({"a=1", "a=2"}), ConfigError);
}

TEST_CASE("each setting has a folder of its own, with a plain name") {
  std::set<std::string> folders;
  for (const Setting& setting :
       all_settings(parse_axes({"a=../x,.._x,[1],_1_", "b=1," + std::string(300, 'z')}))) {
    CHECK(setting.folder.find('/') == std::string::npos);
    CHECK(setting.folder.size() < 200);
    folders.insert(setting.folder);
  }
  CHECK(folders.size() == 8);
}

TEST_CASE("the summary has the mean and the sample deviation, and no deviation for one run") {
  const std::vector<Axis> axes = parse_axes({"a=\"x\",y"});
  const std::vector<Setting> settings = all_settings(axes);
  const std::string text =
      summary_csv(axes,
                  {{settings[0], {{{"val.loss", 1}}, {{"val.loss", 3}}, {{"val.loss", 5}}}},
                   {settings[1], {{{"val.loss", 7}}}, 2}},
                  Metric::loss);
  CHECK(text.starts_with("a,val.loss.mean,val.loss.std,test.loss.mean,test.loss.std,runs,failed,"));
  CHECK(contains(text, "\n\"\"\"x\"\"\",3,2,,,3,0,0,"));
  CHECK(contains(text, "\ny,7,,,,1,2,0,"));
}

TEST_CASE("the summary ends with the scores that only some tasks have") {
  const std::vector<Axis> axes = parse_axes({"a=1"});
  const Setting setting = all_settings(axes)[0];
  CHECK(
      contains(summary_csv(axes, {{setting, {{{"val.accuracy", 1}, {"val.f1_micro", 1}}}}}, Metric::accuracy),
               ",folder\n"));
  const std::string text = summary_csv(axes, {{setting, {{{"test.r2", -2}}}}}, Metric::rmse);
  CHECK(contains(text, ",folder,test.r2.mean,test.r2.std\n"));
  CHECK(text.ends_with(",-2,\n"));
}

TEST_CASE("random settings are distinct, within their ranges, and the same however many are drawn") {
  const std::vector<Axis> axes = parse_axes({"lr=0.0001..1", "layers=1..3", "type=a,b", "path=../x"});
  const std::vector<Setting> settings = random_settings(axes, 200, 5);
  std::set<std::string> others;
  std::size_t small = 0;
  for (const Setting& setting : settings) {
    CHECK((std::stod(setting.values[0]) >= 0.0001 && std::stod(setting.values[0]) <= 1));
    small += std::stod(setting.values[0]) < 0.01 ? 1 : 0;
    others.insert(setting.values[1] + setting.values[2] + setting.values[3]);
  }
  CHECK((small > 70 && small < 130));
  CHECK(others == std::set<std::string>{"1a../x", "1b../x", "2a../x", "2b../x", "3a../x", "3b../x"});
  CHECK(random_settings(axes, 3, 5)[2].folder == settings[2].folder);
  CHECK(random_settings(parse_axes({"layers=1..3"}), 10, 0).size() == 3);
}

TEST_CASE("the pace is the median of three or more runs, each of which keeps its last value") {
  CHECK(pace_of({{1, 2}, {3, 4}}).empty());
  CHECK(pace_of({{1, 2, 9}, {3}, {0, 4}}) == std::vector<double>{1, 3, 4});
}

}  // namespace gnntrain::testing
