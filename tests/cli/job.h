// Real ranks, under mpirun.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "cli/workplace.h"
#include "dist/transport.h"

namespace gnntrain::testing {

// Decorates a test case that starts ranks.
inline doctest::skip needs_mpi() {
  return doctest::skip(transport_name().empty() ||
                       std::system("mpirun --version 2>&1 | grep -q 'Open MPI'") != 0);
}

// On this machine's loopback alone. A job that hangs is ended. Open MPI itself leaks, from plug-ins that it
// unloads.
constexpr const char* kMpirun =
    "LSAN_OPTIONS=detect_leaks=0 timeout -k 5 200 mpirun --allow-run-as-root --oversubscribe --bind-to none "
    "--quiet "
    "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo";

// Goes between mpirun and the program, and writes each rank's process id to a file.
constexpr const char* kNoteId = R"(sh -c 'echo $$ > id$OMPI_COMM_WORLD_RANK; exec "$@"' sh)";

struct Job : Workplace {
  Job() {
    write("twenty.yaml",
          "data: {path: graph}\nmodel: {hidden: 16}\nsampler: {fanout: [4, 3]}\ntrain: {batch_size: 37, "
          "epochs: 9, max_steps: 20, lr: 0.01}\n");
  }
  Reply launch(std::size_t count, const std::string& arguments, const std::string& before = "") const {
    return run(arguments, fmt::format("{} {} -n {}", before, kMpirun, count));
  }

  // With other arguments for each rank.
  Reply launch_each(const std::vector<std::string>& arguments) const {
    std::string words = arguments[0];
    for (const std::string& each : std::span(arguments).subspan(1))
      words += fmt::format(" : -n 1 '{}' {}", (build_folder() / "gnntrain").string(), each);
    return launch(1, words);
  }

  // Trains into `folder`, and returns result.json.
  nlohmann::json train(std::size_t count, const std::string& arguments, const std::string& folder,
                       const std::string& before = "") const {
    const std::string words = arguments + " --json --overwrite output.dir=" + folder;
    const Reply reply = count == 1 ? run(words, before) : launch(count, words, before);
    REQUIRE_MESSAGE(reply.status == 0, count, " ranks, ", arguments, ": ", reply.err);
    return nlohmann::json::parse(reply.out);
  }

  nlohmann::json read_json(const std::string& name) const { return nlohmann::json::parse(read(name)); }

  // Every epoch's losses, and the test loss.
  void check_same_losses(const std::string& first, const std::string& second) const {
    const std::vector<double> ours = losses(first);
    const std::vector<double> theirs = losses(second);
    REQUIRE(ours.size() == theirs.size());
    REQUIRE(ours.size() > 1);
    for (std::size_t at = 0; at < ours.size(); ++at)
      CHECK_MESSAGE(std::abs(ours[at] - theirs[at]) < 1e-4, first, " and ", second, ", loss ", at);
  }

  std::vector<double> losses(const std::string& folder) const {
    std::vector<double> all;
    const auto add = [&](const nlohmann::json& record, const char* side) {
      if (record.contains(side) && !record[side].is_null()) all.push_back(record[side].at("loss"));
    };
    std::istringstream lines(read(folder + "/metrics.jsonl"));
    for (std::string line; std::getline(lines, line);) {
      for (const char* side : {"train", "val"}) add(nlohmann::json::parse(line), side);
    }
    add(read_json(folder + "/result.json"), "test");
    return all;
  }
};

}  // namespace gnntrain::testing
