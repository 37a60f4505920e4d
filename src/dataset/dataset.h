// A graph with its features, labels and split, as training needs it. Copies share the large arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/array.h"
#include "dataset/links.h"
#include "dataset/node_ids.h"
#include "dataset/targets.h"
#include "graph/features.h"
#include "graph/graph.h"

namespace gnntrain {

inline constexpr std::int32_t kUnlabelled = -1;

// Labelled nodes only, ascending; no node is on two sides.
struct Split {
  std::vector<NodeId> train;
  std::vector<NodeId> val;
  std::vector<NodeId> test;

  const std::vector<NodeId>& on(Side side) const {
    return side == Side::train ? train : side == Side::val ? val : test;
  }
};

class FeatureShards;
struct Projections;
struct Rows;

struct Dataset {
  Graph graph;
  std::vector<NodeFeatures> features;  // For each node type.

  std::size_t labelled_type = 0;
  // For each node of that type: an index into `classes`, or kUnlabelled. In data for a trained model, a class
  // that the model lacks has a number beyond them.
  SharedArray<std::int32_t> labels;
  std::vector<std::string> classes;
  Split split;

  // How the user's columns and labels became the numbers above, as the text of encoding.json.
  std::string encoding;
  std::vector<NodeIds> ids;  // For each node type.

  // Unless its kind is `one_class`, `classes` names the columns of labels, and `labels` is 0 for a labelled
  // node.
  Targets targets;

  std::shared_ptr<const Projections> pca;  // Set where principal components have replaced the features.
  // Set for link prediction, in place of labels and split. `graph` then lacks the links that are held out.
  std::shared_ptr<const Links> links;
  // Set where the dense features are sharded. `features` then has only this rank's dense rows.
  std::shared_ptr<FeatureShards> shards;
  // Set for a task on rows, in place of labels and split. `graph` then lacks the edges of held-out rows.
  std::shared_ptr<const Rows> rows;

  std::vector<std::string> files;  // That the graph was read from.

  // The number of labelled nodes, of links or of rows.
  std::size_t examples(Side side) const;
};

}  // namespace gnntrain
