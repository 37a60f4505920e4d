// What a release wrote and offered still works.
#include <ranges>
#include <set>

#include "cli/each_task.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using Names = std::set<std::string>;

struct Released : Workplace {
  Released() {
    fs::copy(source_folder() / "tests/fixtures/format-1/each-task", path(), fs::copy_options::recursive);
  }

  Reply succeed(const std::string& arguments) const {
    const Reply reply = run(arguments);
    REQUIRE_MESSAGE(reply.status == 0, arguments, ": ", reply.err);
    return reply;
  }
};

std::vector<std::string> split(const std::string& text, char separator) {
  std::istringstream stream(text);
  std::vector<std::string> parts;
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

void add_keys(const json& schema, const std::string& prefix, Names& keys) {
  if (!schema.is_object()) return;
  const json properties = schema.value("properties", json::object());
  for (const auto& [name, child] : properties.items()) {
    keys.insert(prefix + name);
    add_keys(child, prefix + name + '.', keys);
  }
  add_keys(schema.value("additionalProperties", json()), prefix + "*.", keys);
  for (const char* choices : {"anyOf", "oneOf", "allOf"}) {
    for (const json& choice : schema.value(choices, json::array())) add_keys(choice, prefix, keys);
  }
}

void check_has_fields(const json& now, const json& then) {
  if (!then.is_object()) return;
  for (const auto& [name, child] : then.items()) {
    REQUIRE_MESSAGE(now.contains(name), "the result has lost ", name);
    check_has_fields(now[name], child);
  }
}

// Another vector unit may round otherwise.
bool is_same_cell(const std::string& now, const std::string& then) {
  char* end = nullptr;
  const double number = std::strtod(then.c_str(), &end);
  return then.empty() || *end != 0
             ? now == then
             : std::abs(std::stod(now) - number) <= 1e-4 * std::max(1.0, std::abs(number));
}

}  // namespace

TEST_CASE_FIXTURE(Released, "every released key and option is still there") {
  Names keys;
  add_keys(json::parse(succeed("schema").out), "", keys);
  const std::vector<std::string> released = lines_of(read("keys.txt"));
  REQUIRE(released.size() > 100);
  for (const std::string& key : released) CHECK_MESSAGE(keys.contains(key), key);
  for (const std::string& line : lines_of(read("flags.txt"))) {
    const std::vector<std::string> words = split(line, ' ');
    const std::string help = succeed(words.at(0) + " --help").out;
    for (const std::string& option : std::span(words).subspan(1))
      CHECK_MESSAGE(contains(help, option), words[0], " ", option);
  }
}

TEST_CASE_FIXTURE(Released,
                  "a released run of each task predicts as it did, and its config trains to a result with "
                  "the same fields") {
  for (const std::string name : {"gat", "typed", "multi-label", "regression", "links", "rows"}) {
    INFO(name);
    succeed("predict " + name + " --out new.csv");
    const std::vector<std::string> now = lines_of(read("new.csv"));
    const std::vector<std::string> then = lines_of(read(name + ".csv"));
    REQUIRE(now.size() == then.size());
    // Later releases may add columns at the end.
    for (std::size_t row = 0; row < then.size(); ++row) {
      const auto old_cells = split(then[row], ',');
      CHECK_MESSAGE(std::ranges::equal(std::views::take(split(now[row], ','), std::ssize(old_cells)),
                                       old_cells, is_same_cell),
                    now[row], " was ", then[row]);
    }
    check_has_fields(
        json::parse(succeed(fmt::format("{0}/config.yaml output.dir={0}-again --json", name)).out),
        json::parse(read(name + "/result.json")));
  }
}

TEST_CASE_FIXTURE(Released, "a released checkpoint of each task resumes") {
  for (const std::string name : {"gat", "links", "rows"})
    CHECK(contains(succeed(name + "-stopped/config.yaml --resume").err, "resuming after step"));
}

TEST_CASE_FIXTURE(Released, "a released run on links goes on with the defaults that it began with") {
  std::string config;
  for (const std::string& line : lines_of(read("links-stopped/config.yaml"))) {
    const bool was_default = line == "  loss: bce" || line == "  negatives: 1" || line == "  metric: auc";
    if (!was_default) config += line + '\n';
  }
  write("links-stopped/own.yaml", config);
  fs::copy(*this / "links-stopped", *this / "copy", fs::copy_options::recursive);
  succeed("links-stopped/own.yaml output.dir=links-stopped --resume");
  succeed("copy/config.yaml output.dir=copy --resume");
  CHECK(read("links-stopped/model.safetensors") == read("copy/model.safetensors"));
}

}  // namespace gnntrain::testing
