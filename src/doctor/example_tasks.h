// A small config for each task, on made-up tables.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gnntrain {

struct ExampleTask {
  std::string name;           // Its config is NAME.yaml.
  std::string config;         // Beside the keys that all share.
  bool streams = false;       // Its features then stay on the host.
  bool gpu_can_draw = false;  // Every hop.
  bool edges_can_shard = true;
};

const std::vector<ExampleTask>& example_tasks();

// Writes the tables and each config.
void write_example_tasks(const std::filesystem::path& folder);

}  // namespace gnntrain
