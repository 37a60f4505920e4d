#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gather/batch_feed.h"
#include "task/metrics/influence.h"
#include "task/rows/row_stream.h"
#include "task/rows/wide_deep.h"

namespace gnntrain {

// What goes with a batch of held-out rows, and not to the device.
struct RowNotes {
  std::vector<std::uint64_t> groups;
  std::vector<std::string> ids;
  std::vector<std::int32_t> labels;  // Unlike those of the batch, they may be classes that the model lacks.
  std::vector<float> targets;
  std::vector<Lot> lots;  // By their group, or else by their first node.
};

// In training, no edge between the nodes of any of the batch's rows passes a message. Held-out rows are not
// sampled for, and refer to the vectors of all nodes.
class RowBatchMaker final : public BatchMaker {
 public:
  using TakeNotes = std::function<void(std::uint64_t step, RowNotes)>;

  // The rows are held out if there is `take_notes`.
  RowBatchMaker(const Rows& rows, std::shared_ptr<RowStream> stream, const Sampling& sampling,
                const FeatureGatherer& gatherer, TakeNotes take_notes = {})
      : BatchMaker(sampling, gatherer),
        rows_(&rows),
        stream_(std::move(stream)),
        take_notes_(std::move(take_notes)),
        nodes_(rows.node_types.size()) {}

  const Neighborhood& sample(std::uint64_t step) override;

 private:
  // A sparse matrix of ones.
  struct Picked {
    std::vector<std::uint32_t> offsets;
    std::vector<std::uint32_t> columns;
  };

  void read(std::uint64_t step) override;
  void add_examples(Batch& batch) override;
  void add_numbers(Batch& batch) const;
  void add_words(Batch& batch, RowInputs& inputs);
  void add_answers(Batch& batch) const;

  const Rows* rows_;
  std::shared_ptr<RowStream> stream_;
  TakeNotes take_notes_;
  std::optional<std::uint64_t> step_;  // That `taken_` is of.
  StepRows taken_;
  Picked words_;
  std::vector<Picked> nodes_;
};

}  // namespace gnntrain
