#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "gather/batch_feed.h"
#include "task/links/link_examples.h"
#include "task/task.h"

namespace gnntrain {

// A batch's links pass no messages in it, in either direction or in any relation that carries them, on any
// rank.
class LinkBatchMaker final : public BatchMaker {
 public:
  using DrawExamples = std::function<void(std::uint64_t step, LinkExamples&)>;

  // Links that are `held_out` are not in the graph, and their neighbours are the same in any batch. Those of
  // training are shared among the task's ranks.
  LinkBatchMaker(const Task& task, const Links& links, DrawExamples draw, const Sampling& sampling,
                 const FeatureGatherer& gatherer, bool held_out = false)
      : BatchMaker(sampling, gatherer),
        task_(&task),
        links_(&links),
        draw_(std::move(draw)),
        held_out_(held_out) {}

  // For a model in which no node's vector depends on which others are in the batch.
  void allow_more_nodes() { may_list_all_ = true; }

  const Neighborhood& sample(std::uint64_t step) override;

 private:
  void list_whole_graph_if_reached();
  void add_examples(Batch& batch) override;

  const Task* task_;
  const Links* links_;
  DrawExamples draw_;
  bool held_out_;
  bool may_list_all_ = false;
  LinkExamples examples_;  // Once they are sampled, with rows of the batch in place of nodes.
};

}  // namespace gnntrain
