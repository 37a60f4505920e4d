#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "dataset/dataset.h"
#include "dataset/rows/rows.h"
#include "task/link_scores.h"
#include "train/outcome.h"

namespace gnntrain {

struct DataCounts {
  explicit DataCounts(const Dataset& dataset)
      : nodes(dataset.graph.node_count()),
        edges(dataset.links ? dataset.links->stored_edges : dataset.graph.edge_count()),
        features(dataset.features[dataset.labelled_type].width()),
        classes(dataset.classes.size()),
        train(dataset.examples(Side::train)),
        val(dataset.examples(Side::val)),
        test(dataset.examples(Side::test)),
        label_kind(dataset.targets.kind),
        has_links(dataset.links != nullptr),
        has_rows(dataset.rows != nullptr) {
    if (has_rows) features = dataset.rows->encoding().width();
    if (has_links && !dataset.links->is_within_type())
      features += dataset.features[dataset.links->source_type].width();
  }

  std::size_t nodes;
  std::size_t edges;
  std::size_t features;
  std::size_t classes;
  std::size_t train;
  std::size_t val;
  std::size_t test;
  LabelKind label_kind;
  bool has_links;
  bool has_rows;
};

// All that is reported of a finished run.
struct RunSummary {
  std::string device;
  std::uint64_t seed = 0;
  DataCounts data;

  Outcome outcome;
  std::optional<LinkProtocol> protocol;  // If links were evaluated.
  bool evaluation_is_exact = true;
  double load_seconds = 0;
  double total_seconds = 0;
  std::size_t peak_memory_bytes = 0;
  std::optional<GpuInfo> gpu;

  double train_seconds() const { return outcome.setup_seconds + outcome.usage.wall; }
  std::size_t peak_memory_mb() const { return divide_up(peak_memory_bytes, std::size_t{1} << 20); }
};

}  // namespace gnntrain
