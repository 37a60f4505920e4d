#include <doctest/doctest.h>

#include "example.h"

namespace gnntrain::config::example {
namespace {

TEST_CASE("a variable supplies a value of any type, or a part of one") {
  const ScopedVariable five("FIVE", "5");
  const Run run = read_text("name: run-${FIVE}-${FIVE}\ntrain:\n  epochs: ${FIVE}\n  fanout: ['${FIVE}', 2]",
                            {"seed=${FIVE}"});
  CHECK(run == Run{.train = {.epochs = 5, .fanout = {5, 2}}, .seed = 5, .name = "run-5-5"});
}

TEST_CASE("a default serves a variable that is unset or empty") {
  const ScopedVariable five("FIVE", "5");
  const ScopedVariable empty("EMPTY", "");
  const ScopedVariable unset("UNSET", nullptr);
  CHECK(read_text("seed: ${FIVE:-1}").seed == 5);
  CHECK(read_text("seed: ${EMPTY:-1}").seed == 1);
  CHECK(read_text("seed: ${UNSET:-${FIVE}}").seed == 5);
  CHECK(read_text("seed: ${FIVE:-${UNSET}}").seed == 5);
  CHECK(read_text("train:\n  batch_size: ${UNSET:-}").train.batch_size == std::nullopt);
  CHECK(refusal("seed: ${EMPTY}") == Says{"but its variable is empty"});
}

TEST_CASE("a key whose variable gives null is no more set than one that is null") {
  const ScopedVariable unset("UNSET", nullptr);
  CHECK_FALSE(read_text("train:\n  batch_size: ${UNSET:-}").train.origin.has("batch_size"));
  CHECK_FALSE(read_text("train:\n  batch_size: ${UNSET:-null}").origin.has("train.batch_size"));
  CHECK(read_text("train:\n  batch_size: ${UNSET:-8}").train.origin.has("batch_size"));
}

TEST_CASE("an unset variable is refused, unless its value is overridden") {
  const ScopedVariable unset("UNSET", nullptr);
  const char* yaml = "data:\n  path: ${UNSET}/cora";
  CHECK(refusal(yaml) == Says{"standard input:2:9: error: the environment variable UNSET is not set"});
  CHECK(read_text(yaml, {"data.path=/cora"}).data.path == "/cora");
}

TEST_CASE("the content of a variable is neither parsed nor expanded") {
  const ScopedVariable text("TEXT", "a\nseed: 3 # ${OTHER}");
  CHECK(read_text("name: ${TEXT}") == Run{.name = "a\nseed: 3 # ${OTHER}"});
  CHECK(refusal("data: {nodes: {features: {a: '${TEXT}'}}}") == Says{"but it is \"a\nseed: 3 # ${OTHER}\""});
}

TEST_CASE("only a well-formed variable is expanded") {
  CHECK(read_text("name: $${A} $A $").name == "${A} $A $");
  for (const std::string text : {"${", "${}", "${A", "${A B}", "${A-1}"}) {
    CHECK(refusal("name: " + text) == Says{"this is not a well-formed variable"});
  }
  CHECK(refusal("train: {lr: ${A}}") == Says{"put a variable in quotes"});
}

}  // namespace
}  // namespace gnntrain::config::example
