#include "task/link_batches.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "sample/transpose.h"

namespace gnntrain {

const Neighborhood& LinkBatchMaker::sample(std::uint64_t step) {
  draw_(step, examples_);
  if (examples_.targets.size() > UINT32_MAX) {
    throw ResourceError(fmt::format("a batch has {} pairs of nodes, and the most is {}",
                                    examples_.targets.size(), UINT32_MAX),
                        "lower train.batch_size or task.negatives");
  }
  const std::span<const Carrier> carriers = held_out_ ? std::span<const Carrier>() : links_->carriers;
  sampler().begin();
  for (std::size_t index = 0; index < examples_.size(); ++index) {
    const auto [source, target] = examples_.link(index);
    for (const Carrier& carrier : carriers) {
      if (carrier.forward) sampler().hide(carrier.relation, source, target);
      if (carrier.backward) sampler().hide(carrier.relation, target, source);
    }
  }
  if (!held_out_) examples_.keep(take_share(examples_.size()));
  for (std::size_t index = 0; index < examples_.size(); ++index) {
    const Time time = examples_.times.empty() ? kAlways : examples_.times[index];
    sampler().add_targets(links_->source_type, {&examples_.sources[index], 1}, time);
    sampler().add_targets(links_->target_type, examples_.targets_of(index), time);
  }
  return sampler().draw(held_out_ ? kEvaluationStep : step);
}

void LinkBatchMaker::add_examples(Batch& batch) {
  // Far below any real score, so that neither loss sees a negative that does not exist.
  constexpr float kPenalty = -1e30F;
  BatchBuffer& buffer = batch.buffer;
  const std::size_t count = examples_.size();
  const std::size_t width = examples_.width;
  LinkRows& rows = batch.links = {
      buffer.add_copy(examples_.sources.data(), count),
      {buffer.add<std::uint32_t>(count + 1), buffer.add_copy(examples_.targets.data(), count * width)}};
  batch.labels = buffer.add<std::int32_t>(count);
  batch.targets = buffer.add<float>(count * width);
  std::ranges::fill(buffer.host(batch.labels), 0);
  std::ranges::fill(buffer.host(batch.targets), 0.0F);
  buffer.host(rows.targets.offsets)[0] = 0;
  for (std::size_t index = 0; index < count; ++index) {
    buffer.host(rows.targets.offsets)[index + 1] = low_word((index + 1) * width);
    buffer.host(batch.targets)[index * width] = 1;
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
}

}  // namespace gnntrain
