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
      summary_csv(axes, {{settings[0], {{{"val.loss", 1}}, {{"val.loss", 3}}, {{"val.loss", 5}}}},
                         {settings[1], {{{"val.loss", 7}}}, 2}});
  CHECK(text.starts_with("a,runs,failed,val.loss.mean,val.loss.std,"));
  CHECK(contains(text, "\n\"\"\"x\"\"\",3,0,3,2,,"));
  CHECK(contains(text, "\ny,1,2,7,,,"));
}

TEST_CASE("the summary ends with the scores that only some tasks have") {
  const std::vector<Axis> axes = parse_axes({"a=1"});
  const Setting setting = all_settings(axes)[0];
  CHECK(contains(summary_csv(axes, {{setting, {{{"val.accuracy", 1}, {"val.f1_micro", 1}}}}}), ",folder\n"));
  const std::string text = summary_csv(axes, {{setting, {{{"test.r2", -2}}}}});
  CHECK(contains(text, ",folder,test.r2.mean,test.r2.std\n"));
  CHECK(text.ends_with(",-2,\n"));
}

}  // namespace gnntrain::testing
