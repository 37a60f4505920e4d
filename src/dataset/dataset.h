// A graph with its features, labels and split, as training needs it. Copies share the large arrays.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/array.h"
#include "dataset/listed_links.h"
#include "dataset/split.h"
#include "dataset/timed/timed_data.h"
#include "dataset/whole_graphs.h"
#include "encode/encoding.h"
#include "encode/node_ids.h"
#include "encode/targets.h"
#include "graph/features.h"
#include "graph/graph.h"
#include "io/safetensors.h"

namespace gnntrain {

inline constexpr std::int32_t kUnlabelled = -1;

// Labelled nodes only, ascending; no node is on two sides.
struct SplitIds {
  std::vector<NodeId> train;
  std::vector<NodeId> val;
  std::vector<NodeId> test;

  const std::vector<NodeId>& on(Split side) const {
    return side == Split::train ? train : side == Split::val ? val : test;
  }
  void move_all_to_training() {
    for (std::vector<NodeId>* side : {&val, &test}) {
      train.insert(train.end(), side->begin(), side->end());
      side->clear();
    }
    std::ranges::sort(train);
  }
};

class FeatureShards;

// Principal components that have taken the place of features.
struct Projections {
  Tensors tensors;  // The content of pca.safetensors.
  // Of the features as they were, and of the components. Unlike their product, these are the same on any
  // device.
  std::uint64_t hash = 0;
};

struct Dataset {
  Graph graph;
  std::vector<NodeFeatures> features;  // For each node type.

  std::size_t labelled_type = 0;
  // For each node of that type: an index into `classes`, or kUnlabelled. In data for a trained model, a class
  // that the model lacks has a number beyond them.
  SharedArray<std::int32_t> labels;
  std::vector<std::string> classes;
  SplitIds split;

  Encoding encoding;         // How the user's columns and labels became the numbers above.
  std::vector<NodeIds> ids;  // For each node type.

  // Unless its kind is `one_class`, `classes` names the columns of labels, and `labels` is 0 for a labelled
  // node.
  Targets targets;

  std::shared_ptr<const Projections> pca;  // Set where principal components have replaced the features.
  // Set where the dense features are sharded. `features` then has only this rank's dense rows.
  std::shared_ptr<FeatureShards> shards;
  std::vector<std::string> files;  // That the graph was read from.

  TimeUnit time_unit;
  TimedData timed;
  ListedLinks links;                        // Empty unless the request or the data's own split needs them.
  std::vector<EdgeFeatures> edge_features;  // For each relation, if any has features or ages.
  WholeGraphs graphs;
};

}  // namespace gnntrain
