#include <doctest/doctest.h>

#include "example.h"
#include "support/scratch_folder.h"

namespace gnntrain::config::example {
namespace {

TEST_CASE("a config error shows the file, the line, the column and the fix") {
  const testing::ScratchFolder folder;
  const std::string file = folder.write("run.yaml", "seed: 1\ntrain:\n  optimizer: adan\n");
  CHECK(file_refusal(file) ==
        file +
            ":3:14: error: train.optimizer must be one of adam, adamw, sgd, but it is adan\n"
            "    3 |   optimizer: adan\n"
            "      |              ^\n"
            "  fix: did you mean adam?\n");
}

TEST_CASE("a place in a config is right after a byte order mark, CRLF and wide characters") {
  const std::string message = refusal("\xEF\xBB\xBF# größe\r\n{name: größe, seed: x}\r\n");
  CHECK(message == Says{"standard input:2:21: error: seed must be"});
  CHECK(message == Says{"| {name: größe, seed: x}\n"});
}

TEST_CASE("a config is UTF-8 or has a byte-order mark, and may end its lines with CR") {
  const testing::ScratchFolder folder;
  const std::string latin = "seed: 2\rname: caf\xE9\r";
  std::string wide = "\xFF\xFE";
  for (const char c : latin) wide += {c, '\0'};
  CHECK(read_file(folder.write("run.yaml", wide)) == Run{.seed = 2, .name = "café"});
  CHECK_THROWS_WITH(read_file(folder.write("run.yaml", latin)), "this is not UTF-8 text");
}

TEST_CASE("a repeated key is refused with both of its lines") {
  const std::string message = refusal("train:\n  lr: 0.1\n  epochs: 2\n  lr: 0.2\n");
  CHECK(message == Says{"standard input:4:3: error: the key lr is repeated"});
  CHECK(message == Says{"the one on line 2"});
  CHECK(refusal("train: {lr: 1}\ntrain: {epochs: 1}") == Says{"the key train is repeated"});
}

TEST_CASE("text that is not one YAML map is refused with its cause") {
  CHECK(refusal("seed: 1\ntrain: {fanout: [1, 2}\n") == Says{"standard input:2:"});
  CHECK(refusal("train:\n\tlr: 1\n") == Says{"indent with spaces, not tabs"});
  CHECK(refusal("name: 'open\nseed: 1\n") == Says{"this quote is never closed"});
  CHECK(refusal("seed:1") == Says{"with a space after the colon"});
  CHECK(refusal("- seed") == Says{"a config must be a map"});
  CHECK(refusal("[a]: 1") == Says{"a key must be a name"});
  CHECK(refusal("seed: 1\n---\nseed: 2\n") == Says{"more text after the end"});
  CHECK(refusal("name: !include a") == Says{"the YAML tag !include has no meaning"});
  for (const std::string value : {"caf", "a b!", "====", "Y=Fm", "é123"}) {
    CHECK(refusal("name: !!binary " + value) ==
          Says{"standard input:1:7: error: what follows !!binary is not"});
  }
  CHECK(refusal(std::string_view("s\0\0\2", 4)) == Says{"this is not UTF-8 text"});
}

TEST_CASE("a merge key gives the keys that a map does not set itself") {
  const Run run = read_text(
      "data:\n  nodes:\n    features:\n"
      "      a: &words {type: set, separator: ';'}\n      b: *words\n      c: {separator: '|', <<: "
      "*words}\n");
  const auto& features = *run.data.nodes->features;
  CHECK(features.at(1).second == Column{Encoding::set, ";"});
  CHECK(features.at(2).second == Column{Encoding::set, "|"});
}

TEST_CASE("a config that is endless, huge or very deep is refused") {
  CHECK(refusal("train: &a {fanout: *a}") == Says{"this alias is inside the value that it refers to"});
  CHECK(refusal("seed: " + std::string(40, '[') + std::string(40, ']')) == Says{"levels deep"});

  std::string doubling = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 25; ++i) {
    const std::string name = "a" + std::to_string(i);
    const std::string previous = "*a" + std::to_string(i - 1);
    doubling += name + ": &" + name + " [" + previous + ", " + previous + "]\n";
  }
  CHECK(refusal(doubling) == Says{"more than 1000000 values"});
}

}  // namespace
}  // namespace gnntrain::config::example
