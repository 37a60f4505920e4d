#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "experiment/experiment.h"
#include "support/errors.h"
#include "support/log_capture.h"
#include "support/scratch_folder.h"
#include "task/links/link_task.h"

namespace gnntrain::testing {

// A config for link prediction on edges.csv, whose columns are `source`, `target` and perhaps more.
struct LinkFiles : ScratchFolder {
  using Keys = std::vector<std::string>;

  LinkFiles() {
    write("links.yaml",
          "data: {edges: edges.csv, cache: false}\ntask: {type: link_prediction}\nmodel: {hidden: 8}\n");
  }

  void edges(const std::string& rows, const std::string& more_columns = "") const {
    write("edges.csv", "source,target" + more_columns + '\n' + rows);
  }
  Experiment experiment(const Keys& keys = {}) const {
    return read_experiment({(path() / "links.yaml").string(), keys});
  }
  LinkTask load(const Keys& keys = {}) const { return LinkTask(task_request(experiment(keys))); }

  LogCapture log;
};

using IdPairs = std::set<std::pair<std::string, std::string>>;

inline IdPairs ids_of(const LinkTask& task, Split side) {
  const Dataset& dataset = task.dataset();
  IdPairs pairs;
  for (const Link& link : task.links().on(side).pairs)
    pairs.emplace(dataset.ids[task.links().source_type][link.source],
                  dataset.ids[task.links().target_type][link.target]);
  return pairs;
}

// Rows among `nodes` nodes that are named n0, n1 and so on, each with a time.
inline std::string random_rows(std::uint32_t nodes, std::uint32_t count) {
  std::string rows;
  for (std::uint32_t row = 0; row < count; ++row) {
    const RandomWords words = random_words({1, 2}, row);
    rows +=
        fmt::format("n{},n{},{}\n", below(words[0], nodes), below(words[1], nodes), below(words[2], count));
  }
  return rows;
}

}  // namespace gnntrain::testing
