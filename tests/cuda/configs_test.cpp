// The example configs, as they stand, on a sample of the shipped data.
#include <nlohmann/json.hpp>

#include <set>
#include <sstream>

#include "cli/workplace.h"
#include "io/compression.h"

namespace gnntrain::testing {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> lines_of(const fs::path& path) {
  const SharedArray<char> bytes = read_unpacked(path);
  std::istringstream text(std::string(bytes.data(), bytes.size()));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

std::string first_cell(const std::string& line) { return line.substr(0, line.find(',')); }

// The first edges, and every table's rows about the packages that they join.
void write_sample(const ScratchFolder& place) {
  constexpr std::size_t kEdges = 300;
  const fs::path folder = source_folder() / "datasets/debian";
  const std::vector<std::string> edges = lines_of(folder / "edges.csv.gz");
  std::set<std::string> packages;
  for (std::size_t row = 1; row <= kEdges; ++row)
    packages.insert({first_cell(edges[row]), edges[row].substr(edges[row].find(',') + 1)});
  for (const fs::path& table : fs::directory_iterator(folder)) {
    const std::vector<std::string> lines = lines_of(table);
    std::string kept;
    for (std::size_t row = 0; row < lines.size(); ++row) {
      const bool is_kept =
          lines[0] == edges[0] ? row <= kEdges : row == 0 || packages.contains(first_cell(lines[row]));
      if (is_kept) kept += lines[row] + '\n';
    }
    place.write("datasets/debian/" + table.filename().string(), kept);
  }
}

}  // namespace

TEST_CASE(
    "every example on the shipped data takes five steps on a GPU as it does on the CPU, and resumes "
    "exactly") {
  const Workplace place;
  write_sample(place);
  REQUIRE(place.run("generate clicks --rows 500 --out runs/click-log").status == 0);
  fs::copy(source_folder() / "configs", place / "configs");
  const std::string module =
      "GNNTRAIN_CUDA_MODULE='" + (build_folder() / "tests/cuda/stand-in.so").string() + "'";
  std::size_t examples = 0;
  for (const fs::path& config : fs::directory_iterator(place / "configs")) {
    const std::string words = "configs/" + config.filename().string() +
                              " train.max_steps=5 train.epochs=5 train.batch_size=64 train.eval_every=end ";
    const std::string resolved = place.run(words + "--print-config").out;
    if (!contains(resolved, "datasets/debian") && !contains(resolved, "runs/click-log")) continue;
    ++examples;
    INFO(words);
    const auto result_on = [&](const std::string& device) {
      const Reply reply =
          place.run(words + "--json --overwrite train.precision=fp32 runtime.device=" + device, module);
      REQUIRE_MESSAGE(reply.status == 0, reply.err);
      return nlohmann::json::parse(reply.out);
    };
    const nlohmann::json cpu = result_on("cpu");
    const nlohmann::json gpu = result_on("cuda");
    CHECK(gpu["steps"] == 5);
    for (const char* side : {"train", "val", "test"}) {
      CHECK(gpu[side]["loss"].get<double>() ==
            doctest::Approx(cpu[side]["loss"].get<double>()).epsilon(1e-4));
    }

    const std::string stuttering =
        words + "output.dir=broken train.precision=fp32 runtime.device=cuda train.max_time=0s --resume";
    int starts = 1;
    while (place.run(stuttering, module).status == 75 && starts < 9) ++starts;
    CHECK(starts == 5);
    CHECK((place.read("broken/model.safetensors") ==
           place.read("runs/" + config.stem().string() + "/model.safetensors")));
    fs::remove_all(place / "broken");
  }
  CHECK(examples >= 14);
}

}  // namespace gnntrain::testing
