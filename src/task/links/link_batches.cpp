#include "task/links/link_batches.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "base/error.h"
#include "sample/pack.h"
#include "task/links/link_head.h"

namespace gnntrain {

const Neighborhood& LinkBatchMaker::sample(std::uint64_t step) {
  draw_(step, examples_);
  if (examples_.targets.size() > UINT32_MAX) {
    throw ResourceError(fmt::format("a batch has {} pairs of nodes, and the most is {}",
                                    examples_.targets.size(), UINT32_MAX),
                        "lower train.batch_size or task.negatives");
  }
  const std::span<const SupervisionEdges> supervision =
      held_out_ ? std::span<const SupervisionEdges>() : links_->supervision;
  sampler().begin();
  for (std::size_t index = 0; index < examples_.size(); ++index) {
    const auto [source, target] = examples_.link(index);
    for (const SupervisionEdges& own_edges : supervision) {
      if (own_edges.forward) sampler().hide(own_edges.relation, source, target);
      if (own_edges.backward) sampler().hide(own_edges.relation, target, source);
    }
  }
  list_whole_graph_if_reached();
  examples_.keep(take_share(examples_.size(), held_out_ ? kOneRank : task_->ranks()));
  for (std::size_t index = 0; index < examples_.size(); ++index) {
    const Time time = examples_.times.empty() ? kAlways : examples_.times[index];
    sampler().add_targets(links_->source_type, {&examples_.sources[index], 1}, time);
    sampler().add_targets(links_->target_type, examples_.targets_of(index), time);
  }
  return sampler().draw(held_out_ ? kEvaluationStep : step);
}

// A batch that takes all neighbours, and names nearly all nodes, is quicker with the rest: all its hops are
// then the same. That would change the statistics of a batch norm, so the task must allow it.
void LinkBatchMaker::list_whole_graph_if_reached() {
  constexpr std::size_t kPairsForEachNode = 4;
  const Sampling& sampling = sampler().sampling();
  if (!may_list_all_ || sampling.has_times || !sampling.config.takes_all(0) ||
      examples_.targets.size() < kPairsForEachNode * task_->ranks().count() * sampling.graph->node_count())
    return;
  for (const std::size_t type : {links_->source_type, links_->target_type}) {
    std::vector<NodeId> nodes(sampling.graph->types()[type].count);
    std::iota(nodes.begin(), nodes.end(), 0);
    sampler().add_targets(type, nodes, kAlways);
  }
}

void LinkBatchMaker::add_examples(Batch& batch) {
  // Far below any real score, so that neither loss sees a negative that does not exist.
  constexpr float kPenalty = -1e30F;
  BatchBuffer& buffer = batch.buffer;
  const std::size_t count = examples_.size();
  const std::size_t width = examples_.width;
  batch.own.counts = {count * width};
  PairInputs rows = {
      buffer.add_copy(examples_.sources.data(), count),
      {buffer.add<std::uint32_t>(count + 1), buffer.add_copy(examples_.targets.data(), count * width)}};
  // Of a link's pairs, the first is the right one.
  if (task_->loss_error()) {
    batch.targets = buffer.add<float>(count * width);
    for (std::size_t at = 0; at < count * width; ++at)
      buffer.host(batch.targets)[at] = at % width == 0 ? 1 : 0;
  } else {
    batch.labels = buffer.add<std::int32_t>(count);
    std::ranges::fill(buffer.host(batch.labels), 0);
  }
  buffer.host(rows.targets.offsets)[0] = 0;
  for (std::size_t index = 0; index < count; ++index) {
    buffer.host(rows.targets.offsets)[index + 1] = low_word((index + 1) * width);

    if (examples_.has_negatives(index)) continue;
    if (rows.penalties.count == 0) {
      rows.penalties = buffer.add<float>(count * width);
      std::ranges::fill(buffer.host(rows.penalties), 0.0F);
    }
    std::ranges::fill(buffer.host(rows.penalties).subspan(index * width + 1, width - 1), kPenalty);
  }
  rows.by_source = add_places_of(buffer, rows.sources, batch.types[links_->source_type].counts[0]);
  rows.by_target =
      add_transposed_bags(buffer, rows.targets, count, batch.types[links_->target_type].counts[0]);
  batch.head_inputs = rows;
}

}  // namespace gnntrain
