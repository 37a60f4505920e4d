// Runs `init` on files that a test writes, and imports them with its config.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <set>
#include <string>
#include <variant>

#include "experiment/experiment.h"
#include "inspect/starter_config.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/scratch_folder.h"

namespace gnntrain::testing {

// Each is TABLE.COLUMN>TYPE, for a foreign key or for an end of an edge.
using KeySet = std::set<std::string>;

inline KeySet keys_of(const DataConfig& data) {
  KeySet keys;
  if (!data.node_types || !data.edge_types) return keys;
  for (const auto& [name, nodes] : *data.node_types) {
    for (const auto& [column, type] : nodes.foreign_keys)
      keys.insert(fmt::format("{}.{}>{}", name, column, type));
  }
  for (const auto& [name, edges] : *data.edge_types) {
    if (edges.path.empty() || !std::holds_alternative<std::string>(edges.source)) continue;
    keys.insert(
        fmt::format("{}.{}>{}", name, std::get<std::string>(edges.source), edges.source_type.value()));
    keys.insert(
        fmt::format("{}.{}>{}", name, std::get<std::string>(edges.target), edges.target_type.value()));
  }
  return keys;
}

inline constexpr int kRows = 60;

struct Starter : ScratchFolder {
  LogCapture log;
  StarterOptions options;
  std::string text;
  KeySet keys;
  Dataset dataset;
  Problem problem = {};

  template <class Row>
  std::string rows(std::string lines, const Row& row, int count = kRows) const {
    for (int i = 0; i < count; ++i) lines += row(i) + '\n';
    return lines;
  }
  std::string ring(const char* header, const char* prefix = "") const {
    return rows(
        header,
        [&](int i) { return fmt::format("{0}{1},{0}{2}", prefix, i / 2, (i / 2 + 1 + i % 2) % kRows); },
        2 * kRows);
  }

  // The config must load as it stands.
  void start(const std::filesystem::path& path) {
    text = starter_config({path}, options).text;
    const Experiment experiment = read_experiment({write("config.yaml", text).string()});
    const std::unique_ptr<Task> task = import_task(experiment, task_request(experiment));
    keys = keys_of(experiment.data);
    dataset = task->dataset();
    problem = task->problem();
  }
  void start() { start(*this / "in"); }

  void expect(std::initializer_list<const char*> parts) const {
    for (const char* part : parts)
      CHECK_MESSAGE(contains(text, part), std::string(part), " is not in\n", text);
  }
};

}  // namespace gnntrain::testing
