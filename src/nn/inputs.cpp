#include "nn/inputs.h"

namespace gnntrain {
namespace {

Inputs::Rows carried(const BatchBuffer& buffer, const DenseRows& rows) {
  if (rows.rounded.count > 0)
    return {buffer.device(rows.rounded).as<const std::byte>(), rows.rounded.count, true};
  return {buffer.device(rows.floats).as<const std::byte>(), rows.floats.count};
}

}  // namespace

void Inputs::unpack(const Batch& batch) {
  rooms_taken_ = 0;
  if (!batch.blocks.empty() && !batch.blocks.back().empty()) {
    if (const std::optional<EdgeListing>& listing = batch.blocks.back()[0].listing) list(batch, *listing);
  }
  return joins_ ? join(batch) : look_up(batch, may_round_);
}

MixedMatrix Inputs::take_room(Rows& rows, std::size_t count, std::size_t width, bool may_round) {
  if (rooms_taken_ == rooms_.size()) rooms_.emplace_back(*backend_);
  MixedMatrix matrix = {{}, count, width, may_round && width % 2 == 0};
  matrix.data = rooms_[rooms_taken_++].reset(count * matrix.row_bytes());
  rows = {matrix.data, matrix.size(), matrix.is_bf16};
  return matrix;
}

void Inputs::look_up(const Batch& batch, bool may_round) {
  const BatchBuffer& buffer = batch.buffer;
  const std::span<const Block> blocks = batch.blocks.empty() ? std::span<const Block>() : batch.blocks.back();
  // Only a plain graph's last hop is drawn, and that pass can copy the nodes' own rows too.
  const bool draws = !blocks.empty() && blocks[0].on_device && blocks[0].on_device->draw;
  DevicePtr<std::byte> own_rows;
  dense_.clear();
  for (std::size_t type = 0; type <= batch.types.size(); ++type) {
    const NodeRows& nodes = batch.rows_of(type);
    Rows& rows = dense_.emplace_back(carried(buffer, nodes.dense));
    const std::optional<RowLookup>& lookup = nodes.lookup;
    if (!lookup) continue;
    const MixedMatrix output = take_room(rows, lookup->places.count, lookup->table.width, may_round);
    if (draws && output.rows == nodes.nodes.count) {
      own_rows = output.data;
    } else {
      backend_->run(
          GatherRows{lookup->table, buffer.device(lookup->extra), buffer.device(lookup->places), output});
    }
  }
  reduced_.clear();
  for (const Block& block : blocks) {
    Rows& rows = reduced_.emplace_back(carried(buffer, block.reduced));
    if (block.kept.data) rows = {block.kept.data, block.kept.size(), block.kept.is_bf16};
    if (!block.on_device) continue;
    reduce(batch, block,
           take_room(rows, block.on_device->nodes.count, block.on_device->table.width, may_round), own_rows);
  }
}

void Inputs::list(const Batch& batch, const EdgeListing& listing) {
  listed_ = {listing.offsets.count - 1, listing.entries, batch.buffer.device(listing.offsets),
             columns_.reset(listing.entries), weights_.reset(listing.entries)};
  backend_->run(ListEdges{listing.draw, batch.buffer.device(batch.types[0].nodes), listing.places, listed_,
                          columns_.data(), weights_.data()});
}

void Inputs::reduce(const Batch& batch, const Block& block, MixedMatrix output, DevicePtr<std::byte> own_rows,
                    std::uint32_t spacing) {
  const DeviceReduction& reduction = block.on_device.value();
  const FeatureTable& table = reduction.table;
  const DevicePtr<const NodeId> nodes = batch.buffer.device(reduction.nodes);
  if (reduction.draw) {
    NeighborDraw draw = *reduction.draw;
    draw.hidden = batch.buffer.device(reduction.hidden);
    draw.hidden_count = low_word(reduction.hidden.count);
    backend_->run(DrawAndReduce{draw, nodes, table, output, own_rows, spacing});
  } else if (block.listing) {
    backend_->run(ReduceRows{listed_, table, output});
  } else if (reduction.edges) {
    backend_->run(ReduceRows{batch.on_device(*reduction.edges), table, output});
  } else {
    backend_->run(GatherRows{.table = table, .places = nodes, .output = output});
  }
}

void Inputs::join(const Batch& batch) {
  const Block& block = batch.blocks.back()[0];
  const DeviceReduction& reduction = block.on_device.value();
  const std::size_t rows = reduction.nodes.count;
  const std::size_t width = reduction.table.width;
  const MixedMatrix both = take_room(joined_, rows, 2 * width, may_round_ && reduction.draw);
  const MixedMatrix half = {both.data, rows, width, both.is_bf16};
  if (reduction.draw) return reduce(batch, block, half, half.row(1), 2);
  look_up(batch, false);
  backend_->run(CopyBlock{reduced_[0].as_matrix(width).floats(), both.floats(), rows, width});
  backend_->run(CopyBlock{dense_[0].as_matrix(width).floats(), both.floats(), rows, width, 0, width});
}

}  // namespace gnntrain
