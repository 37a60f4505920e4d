#include "task/rows/row_batches.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "sample/pack.h"

namespace gnntrain {
namespace {

// The rows lie anywhere in their window.
constexpr std::size_t kAhead = 8;

void prefetch(const void* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes + kCacheLine - 1; at += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(start) + std::min(at, bytes));
}

}  // namespace

void RowBatchMaker::read(std::uint64_t step) {
  if (step_ == step) return;
  stream_->take(step, taken_);
  step_ = step;
  set_examples(taken_.rows.size(), taken_.other_rows);
}

const Neighborhood& RowBatchMaker::sample(std::uint64_t step) {
  const std::size_t width = nodes_.size();
  sampler().begin();
  if (width > 0) read(step);
  for (std::size_t column = 0; column < width; ++column) {
    auto& [offsets, nodes] = nodes_[column];
    offsets = {0};
    nodes.clear();
    for (const auto& [piece, row] : taken_.rows) {
      if (const NodeId node = piece->nodes[row * width + column]; node != kNoValue) nodes.push_back(node);
      offsets.push_back(low_word(nodes.size()));
    }
    if (!take_notes_) sampler().add_targets(rows_->node_types[column], nodes, kAlways);
  }
  for (const RowEdge& edge : take_notes_ ? std::span<const RowEdge>() : rows_->edges) {
    for (const auto& [piece, row] : taken_.rows) {
      const NodeId source = piece->nodes[row * width + edge.source_column];
      const NodeId target = piece->nodes[row * width + edge.target_column];
      if (source != kNoValue && target != kNoValue) sampler().hide(edge.relation, source, target);
    }
  }
  return sampler().draw(step);
}

void RowBatchMaker::add_numbers(Batch& batch) const {
  const std::span<const RowPlace> rows = taken_.rows;
  const std::size_t width = rows_->dense_width();
  const NodeRows& own = batch.own = {
      batch.buffer.add<NodeId>(rows.size()), {rows.size()}, batch.buffer.add<float>(rows.size() * width)};
  const std::span<NodeId> keys = batch.buffer.host(own.nodes);  // Of dropout.
  float* dense = batch.buffer.host(own.dense.floats).data();
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const RowPlace& later = rows[std::min(at + kAhead, rows.size() - 1)];
    prefetch(later.piece->dense.data() + later.row * width, width * sizeof(float));
    keys[at] = low_word(at * stream_->plan().ranks + stream_->plan().rank);
    std::copy_n(rows[at].piece->dense.data() + rows[at].row * width, width, dense + at * width);
  }
}

void RowBatchMaker::add_words(Batch& batch, RowInputs& inputs) {
  const std::span<const RowPlace> rows = taken_.rows;
  const std::size_t fields = rows_->is_set.size();
  auto& [offsets, columns] = words_;
  offsets = {0};
  columns.clear();
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const RowPlace& later = rows[std::min(at + kAhead, rows.size() - 1)];
    prefetch(later.piece->words.data() + later.row * fields, fields * sizeof(std::uint32_t));
    const auto& [piece, row] = rows[at];
    for (std::size_t field = 0; field < fields; ++field) {
      const std::uint32_t word = piece->words[row * fields + field];
      if (rows_->is_set[field]) {
        const std::uint32_t* members = piece->members.data() + word + 1;
        columns.insert(columns.end(), members, members + piece->members[word]);
      } else if (word != kNoValue) {
        columns.push_back(word);
      }
      offsets.push_back(low_word(columns.size()));
    }
  }
  BatchBuffer& buffer = batch.buffer;
  SparseSlices& by_row = inputs.wide.forward = inputs.fields.forward = add_ones(buffer, offsets, columns);
  const bool has_text = std::ranges::count(rows_->is_text, true) > 0;
  for (std::size_t sum = 0; has_text && sum < rows.size() * fields; ++sum) {
    const std::span<float> own =
        buffer.host(by_row.weights).subspan(offsets[sum], offsets[sum + 1] - offsets[sum]);
    if (rows_->is_text[sum % fields] && !own.empty()) std::ranges::fill(own, word_weight(own.size()));
  }
  by_row.offsets = buffer.add<std::uint32_t>(rows.size() + 1);
  for (std::size_t at = 0; at <= rows.size(); ++at) buffer.host(by_row.offsets)[at] = offsets[at * fields];
  if (take_notes_) return;

  const TransposedBags transposed =
      add_occurring_columns(buffer, inputs.fields.forward, rows.size() * fields);
  inputs.categories = transposed.columns.value();
  const Slice<float> weights = has_text ? buffer.add<float>(columns.size()) : by_row.weights;
  if (has_text) {
    std::ranges::transform(buffer.host(transposed.order), buffer.host(weights).begin(),
                           [&](std::uint32_t entry) { return buffer.host(by_row.weights)[entry]; });
  }
  inputs.fields.backward = {transposed.entries.offsets, transposed.entries.columns, weights};
  inputs.wide.backward = {transposed.entries.offsets, buffer.add<std::uint32_t>(columns.size()), weights};
  std::ranges::transform(buffer.host(transposed.entries.columns),
                         buffer.host(inputs.wide.backward.columns).begin(),
                         [width = low_word(fields)](std::uint32_t sum) { return sum / width; });
}

void RowBatchMaker::add_answers(Batch& batch) const {
  RowNotes notes;
  for (const auto& [piece, row] : taken_.rows) {
    if (!piece->labels.empty()) notes.labels.push_back(piece->labels[row]);
    if (!piece->targets.empty()) notes.targets.push_back(piece->targets[row]);
    if (!piece->groups.empty()) notes.groups.push_back(piece->groups[row]);
    if (!piece->groups.empty()) {
      notes.lots.push_back(lot_of(piece->groups[row]));
    } else if (!nodes_.empty() && take_notes_) {
      const NodeId node = piece->nodes[row * nodes_.size()];
      notes.lots.push_back(lot_of(node != kNoValue ? node : ~(step_.value() << 32 | notes.lots.size())));
    }
    if (!piece->ids.empty()) notes.ids.push_back(piece->ids[row]);
  }
  batch.targets = batch.buffer.add_copy(notes.targets.data(), notes.targets.size());
  batch.labels = batch.buffer.add_copy(notes.labels.data(), notes.labels.size());
  for (std::int32_t& label : batch.buffer.host(batch.labels))
    label = static_cast<std::size_t>(label) < rows_->classes.size() ? label : 0;
  if (take_notes_) take_notes_(step_.value(), std::move(notes));
}

void RowBatchMaker::add_examples(Batch& batch) {
  RowInputs inputs;
  add_numbers(batch);
  if (!rows_->is_set.empty()) add_words(batch, inputs);
  batch.roles.clear();
  for (std::size_t column = 0; column < nodes_.size(); ++column) {
    Picks& picks = batch.roles.emplace_back(
        Picks{add_ones(batch.buffer, nodes_[column].offsets, nodes_[column].columns)});
    if (!take_notes_)
      picks.backward =
          add_transposed(batch.buffer, picks.forward, batch.types[rows_->node_types[column]].counts[0]);
  }
  batch.head_inputs = inputs;
  add_answers(batch);
  taken_.owners.clear();
}

}  // namespace gnntrain
