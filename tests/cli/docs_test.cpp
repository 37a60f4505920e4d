#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "cli/manual_pages.h"
#include "cli/workplace.h"
#include "table/formats/columnar_module.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

// Without the files that a page's own commands read, which manual_test.cpp runs.
std::vector<std::string> blocks_of(const fs::path& page, const std::string& language) {
  std::vector<std::string> blocks;
  for (const CodeBlock& block : read_page(page).blocks) {
    if (block.language == language && block.file_name().empty()) blocks.push_back(block.text);
  }
  return blocks;
}

// The files that the pages speak of. experiment.yaml is the README's.
struct Reader : Workplace {
  Reader() {
    std::string nodes = "name,section,size,words\n";
    std::string edges = "source,target\n";
    for (int node = 0; node < 60; ++node) {
      nodes += fmt::format("p{},s{},{}.5,w{}|w{}\n", node, node % 3, node % 7, node % 3, 3 + node % 5);
      edges += fmt::format("p{0},p{1}\np{0},p{2}\n", node, (node + 3) % 60, (node * 7 + 1) % 60);
    }
    for (const std::string folder : {"", "my-data/", "today/"}) {
      write(folder + "nodes.csv", nodes);
      write(folder + "edges.csv", edges);
    }
    write("wanted.csv", "id\np59\np0\n");
    write("experiment.yaml", blocks_of(manual_pages()[0], "yaml").at(0));
    fs::create_directory_symlink(source_folder() / "configs", path() / "configs");
  }

  // Returns whether it is a command of gnntrain's own.
  bool type(std::string line) const {
    line = line.substr(line.starts_with("build/") ? 6 : 0);
    if (!line.starts_with("gnntrain ") || contains(line, "[KEY=VALUE") ||
        (contains(line, ".parquet") && !has_columnar_module()))
      return false;
    line = line.substr(9, line.find(" #") - 9);
    if (line.starts_with("$SHARE/")) line.erase(0, 7);
    for (const std::string folder : {"runs/experiment", "runs/monday"}) {
      if (contains(line, folder) && !fs::exists(path() / folder))
        REQUIRE(run("experiment.yaml output.dir=" + folder).status == 0);
    }
    if (line.starts_with("configs/")) line += " train.max_steps=2 train.eval_every=never";
    if (line.starts_with("generate clicks")) line += " --rows 500";
    const Reply reply = run(line, "CLICKS=$PWD/runs/click-log");
    INFO(line, ": ", reply.err);
    CHECK(reply.status == 0);
    check_effect(line, reply);
    return true;
  }

  // Each kind of command leaves what its page says.
  void check_effect(const std::string& line, const Reply& reply) const {
    const auto word_after = [&](const std::string& mark) {
      const std::size_t at = line.find(mark) + mark.size();
      return line.substr(at, line.find(' ', at) - at);
    };
    if (line.starts_with("predict")) {
      const std::string table = read(word_after("--out "));
      CHECK(table.starts_with(contains(line, ".parquet") ? "PAR1" : "id,prediction"));
      CHECK((contains(table, "p0") && contains(table, "p59")));
    } else if (line.starts_with("init")) {
      CHECK(contains(run(word_after("> ") + " --print-config").out, "my-data/edges.csv"));
    } else if (line.starts_with("check")) {
      for (const char* part : {"60", "s0", "s2", "No leak"})
        CHECK_MESSAGE(contains(reply.out, part), reply.out);
    } else if (line.starts_with("prepare")) {
      CHECK(contains(run("check " + word_after("prepare ")).err, "mapped from the cache"));
    } else if (line.starts_with("sweep")) {
      CHECK(std::ranges::count(read(word_after("--out ") + "/summary.csv"), '\n') == 1 + 2 * 2);
    } else if (line.starts_with("explain")) {
      CHECK(contains(reply.out, "'words'"));
    } else if (line.starts_with("generate")) {
      CHECK_FALSE(fs::is_empty(path() / word_after("--out ") / "train"));
    } else {
      const std::string folder = contains(line, "output.dir=")
                                     ? word_after("output.dir=")
                                     : "runs/" + fs::path(line.substr(0, line.find(' '))).stem().string();
      CHECK(nlohmann::json::parse(read(folder + "/result.json")).at("steps") > 0);
      CHECK(fs::file_size(path() / folder / "model.safetensors") > 0);
      CHECK(contains(line, "--report-utilization") == fs::exists(path() / folder / "utilization.json"));
    }
  }
};

// Each key that is shown has its value in the config as it was read. A short form is printed in full.
void check_is_kept(const YAML::Node& shown, const YAML::Node& printed) {
  REQUIRE(printed.IsDefined());
  if (shown.IsMap() && printed.IsMap()) {
    for (const auto& entry : shown) {
      INFO(entry.first.Scalar());
      if (entry.first.Scalar() != "extends") check_is_kept(entry.second, printed[entry.first.Scalar()]);
    }
  } else if (shown.IsSequence() && printed.IsSequence()) {
    REQUIRE(shown.size() == printed.size());
    for (std::size_t at = 0; at < shown.size(); ++at) check_is_kept(shown[at], printed[at]);
  } else if (shown.IsScalar() && !contains(shown.Scalar(), "${")) {
    const std::string text = shown.Scalar().substr(0, shown.Scalar().find_last_not_of('/') + 1);
    CHECK_MESSAGE((contains(YAML::Dump(printed), text) || shown.as<double>(0) == printed.as<double>(1)),
                  shown.Scalar(), " became ", YAML::Dump(printed));
  }
}

}  // namespace

TEST_CASE("the commands that the docs show do what they are for") {
  std::size_t commands = 0;
  for (const fs::path& page : manual_pages()) {
    INFO(page.filename().string());
    const Reader reader;
    for (const std::string& block : blocks_of(page, "sh")) {
      std::istringstream lines(block);
      for (std::string line; std::getline(lines, line);) commands += reader.type(line) ? 1 : 0;
    }
  }
  CHECK(commands > 12);
}

TEST_CASE("the configs that the docs show are valid, alone or on top of the README's") {
  const Reader reader;
  std::size_t configs = 0;
  for (const fs::path& page : manual_pages()) {
    for (const std::string& block : blocks_of(page, "yaml")) {
      const bool names_data = contains(block, "path") || contains(block, "rows:");
      reader.write("shown.yaml", (names_data ? "" : "extends: experiment.yaml\n") + block);
      const Reply reply = reader.run("shown.yaml --print-config");
      INFO(page.filename().string(), ": ", reply.err);
      CHECK(reply.status == 0);
      check_is_kept(YAML::Load(block), YAML::Load(reply.out));
      ++configs;
    }
  }
  CHECK(configs > 8);
}

TEST_CASE("bash completes commands, options and keys") {
  const Workplace place;
  place.write("completion", place.run("completion bash").out);
  const auto offered = [&](const std::string& words) {
    place.write("try", ". ./completion; COMP_WORDS=(gnntrain " + words +
                           R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gnntrain; echo "${COMPREPLY[*]}")");
    return place.run("--version >/dev/null && bash try").out;
  };
  CHECK(offered("pre") == "prepare predict\n");
  CHECK(offered("small.yaml --res") == "--resume\n");
  CHECK(offered("predict runs --top") == "--top-k\n");
  CHECK(offered("small.yaml data.rows.sh") == "data.rows.short_rows= data.rows.shuffle_buffer=\n");
  CHECK(contains(place.run("completion zsh").out, "#compdef gnntrain"));
}

}  // namespace gnntrain::testing
