#pragma once

#include <memory>
#include <vector>

#include "encode/node_ids.h"
#include "task/prediction_file.h"

namespace gnntrain {

// What `predict` writes of pairs of nodes: their scores, or each source's ranked targets. Nothing appears
// before `commit`. The ids must outlive it.
class PairFile {
 public:
  struct Form {
    bool has_ranks = false;
    bool has_chances = false;  // The scores are logits, and are written as probabilities.
  };

  PairFile(const PredictionOptions& options, const NodeIds& sources, const NodeIds& targets, Form form);

  // Throws DataError for a score that is not finite.
  void add(NodeId source, NodeId target, float score, std::size_t rank = 0);
  void commit();

 private:
  void flush();

  const NodeIds& sources_;
  const NodeIds& targets_;
  Form form_;
  std::unique_ptr<TableWriter> table_;
  std::vector<OutputColumn> columns_;
};

}  // namespace gnntrain
