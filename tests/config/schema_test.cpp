#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include "config/config.h"
#include "example.h"

namespace gnntrain::config::example {
namespace {

using Json = nlohmann::json;

// The part of the schema at `pointer`, as compact JSON with sorted keys.
std::string part(const std::string& pointer) {
  return Json::parse(json_schema<Run>()).at(Json::json_pointer(pointer)).dump();
}

TEST_CASE("the schema gives a key's type, range, default and help, and admits a variable") {
  CHECK(part("/properties/train/properties/dropout") ==
        R"({"anyOf":[{"exclusiveMaximum":1.0,"minimum":0.0,"type":"number"},)"
        R"({"$ref":"#/definitions/variable"}],"default":0.5,"description":"The share dropped."})");
  CHECK(part("/definitions/variable/type") == R"("string")");
}

TEST_CASE("the schema lists choices and the word for none") {
  CHECK(part("/properties/train/properties/optimizer") == Says{R"({"enum":["adam","adamw","sgd"]})"});
  CHECK(part("/properties/train/properties/batch_size") == Says{R"({"type":"null"},{"const":"all"})"});
  CHECK(part("/properties/train/properties/fanout/default") == "[10,10]");
}

TEST_CASE("the schema refuses unknown keys and admits extends") {
  CHECK(part("/additionalProperties") == "false");
  CHECK(part("/properties/data/properties/nodes/anyOf/0/additionalProperties") == "false");
  CHECK(part("/properties/extends/type") == R"(["string","null"])");
}

TEST_CASE("the schema admits an entry both as a map and as its shorthand") {
  const std::string entry =
      "/properties/data/properties/nodes/anyOf/0/properties/features/anyOf/0/additionalProperties";
  CHECK(part(entry + "/anyOf/0/properties/separator/default") == R"(" ")");
  CHECK(part(entry + "/anyOf/1") == Says{R"({"enum":["number","category","set"]})"});
}

TEST_CASE("the schema gives a default that is worked out later in words only") {
  const Json out = Json::parse(part("/properties/out"));
  CHECK(out.at("description") == "The run folder. Default: runs/NAME.");
  CHECK_FALSE(out.contains("default"));
}

}  // namespace
}  // namespace gnntrain::config::example
