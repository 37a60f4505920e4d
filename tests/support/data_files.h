// Loads data as a user's config would, from files that a test writes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/errors.h"
#include "support/log_capture.h"
#include "support/scratch_folder.h"
#include "task/nodes/node_task.h"

namespace gnntrain::testing {

// Each is KEY=VALUE within the `data` section.
using Keys = std::vector<std::string>;
using Matrix = std::vector<std::vector<float>>;

// With the split that a task on nodes gives it.
inline Dataset load_dataset(const DataConfig& config, std::uint64_t seed, const DataUse& use = {}) {
  return load_node_task({.data = {config, use}, .seed = seed})->dataset();
}

// At first the config names nodes.csv with its column `label` and edges.csv, which has only a header, and
// trains on all labelled nodes.
class DataFiles : public ScratchFolder {
 public:
  DataFiles();

  void nodes(std::string_view text) const { write("nodes.csv", text); }
  void edges(std::string_view text) const { write("edges.csv", text); }

  DataConfig config(const Keys& keys = {}) const;
  Dataset load(const Keys& keys = {}, std::uint64_t seed = 0) const {
    return load_dataset(config(keys), seed);
  }
  std::string data_error(const Keys& keys = {}) const;
  std::string config_error(const Keys& keys = {}) const;

  // The config as a run would save it.
  std::string resolved(const Keys& keys = {}) const;

  LogCapture log;
};

// A row for each node: its dense features, then its sparse ones.
Matrix features_of(const Dataset& dataset);

// For each node, the sources of its in-edges.
std::vector<std::vector<NodeId>> neighbors_of(const Dataset& dataset);

}  // namespace gnntrain::testing
