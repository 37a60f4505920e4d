#include <doctest/doctest.h>

#include <limits>

#include "base/utf8.h"
#include "config/config.h"
#include "example.h"
#include "support/scratch_folder.h"

namespace gnntrain::config::example {
namespace {

TEST_CASE("a printed config has every key, in the order of declaration") {
  CHECK(to_yaml(Run{}) == R"(data:
  path: ""
  undirected: false
  nodes: null
train:
  epochs: 20
  lr: 0.003
  dropout: 0.5
  batch_size: 1024
  fanout: [10, 10]
  optimizer: adam
  max_time: null
seed: 0
name: ""
out: ""
)");
}

TEST_CASE("a printed config reads back equal, whatever its numbers and empty values") {
  Run run{.seed = std::numeric_limits<std::int64_t>::min()};
  run.train = {.batch_size = std::nullopt, .fanout = {std::nullopt, UINT64_MAX}, .max_minutes = 90};
  for (const double lr : {0.1 + 0.2, 1e-300, 1e22, 3.0}) {
    run.train.lr = lr;
    CHECK(read_text(to_yaml(run)) == run);
  }
  run.train.fanout.clear();
  run.data.nodes = Table{.id = -1};
  CHECK(read_text(to_yaml(run)) == run);
  run.data.nodes->features.emplace();
  CHECK(read_text(to_yaml(run)) == run);
}

void check_reads_back(const std::string& text) {
  CAPTURE(text);
  Run run{.name = text};
  run.data.nodes = Table{.path = {"/" + text + ".csv"}, .id = text, .label = text};
  run.data.nodes->features.emplace().emplace_back(text, Column{Encoding::set, text});
  CHECK(is_utf8(to_yaml(run)));
  CHECK(read_text(to_yaml(run)) == run);
}

TEST_CASE("a printed config reads back equal, whatever its text") {
  for (const std::string text :
       {"",     " a ",  "no",   "null",   "~",     "none", "auto",  "0",    "-1", "1e-3",
        "a: b", "a #b", "a,b",  "[a]",    "{a}",   "*a",   "&a",    "!a",   "|",  "<<",
        "'\"",  "\\n",  "\t\n", "\r\x01", "größe", "${A}", "$${A}", "$$${", "${"}) {
    check_reads_back(text);
  }
  for (const std::size_t length : {1023U, 1024U, 1025U, 5000U}) check_reads_back(std::string(length, 'a'));
}

TEST_CASE("a printed config is UTF-8 and reads back equal, though its text is not UTF-8") {
  for (const std::string text : {"\xA2", "caf\xE9", "größe \xFF", "\xE9${A}", "\xC3"}) check_reads_back(text);
  CHECK(to_yaml(Run{.name = "caf\xE9"}) == Says{"name: !!binary \"Y2Fm6Q==\"\n"});
}

TEST_CASE("each value has a dotted key of its own, whatever the names") {
  Run run;
  run.data.nodes.emplace().features = {{"a:b", {Encoding::set, "|"}}, {"a:c", {Encoding::set, ";"}}};
  const auto values = to_values(run);
  CHECK(values.at("data.nodes.features.\"a:b\".separator") == "\"|\"");
  CHECK(values.at("data.nodes.features.\"a:c\".separator") == "\";\"");
  CHECK(values.at("train.fanout") == "[10, 10]");
  CHECK(!values.contains("train"));
}

TEST_CASE("a printed config is safe from readers that guess types") {
  const std::string yaml = to_yaml(Run{.train = {.lr = 1e-5}, .name = "no"});
  CHECK(yaml == Says{"lr: 1.0e-05\n"});
  CHECK(yaml == Says{"name: \"no\"\n"});
}

TEST_CASE("a printed config names the same files from another folder") {
  const testing::ScratchFolder folder;
  const Run run = read_file(folder.write("copy.yaml", to_yaml(Run{.data = {.path = "cora"}})));
  CHECK(run.data.path == std::filesystem::current_path() / "cora");
}

}  // namespace
}  // namespace gnntrain::config::example
