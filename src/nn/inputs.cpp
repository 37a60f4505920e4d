#include "nn/inputs.h"

namespace gnntrain {

void Inputs::unpack(const Batch& batch) {
  const BatchBuffer& buffer = batch.buffer;
  const Block* last = batch.blocks.empty() ? nullptr : &batch.blocks.back()[0];
  const DeviceReduction* reduction = last != nullptr && last->on_device ? &*last->on_device : nullptr;
  if (last != nullptr) reduced_ = buffer.device(last->reduced);
  if (last != nullptr && last->listing) list(batch, *last->listing);
  return joins_ ? join(batch, batch.blocks.back()[0].on_device.value()) : look_up(batch, reduction);
}

void Inputs::look_up(const Batch& batch, const DeviceReduction* reduction) {
  const BatchBuffer& buffer = batch.buffer;
  DevicePtr<float> own_rows;
  dense_.clear();
  for (std::size_t type = 0; type <= batch.types.size(); ++type) {
    const NodeRows& nodes = batch.rows_of(type);
    dense_.push_back({buffer.device(nodes.dense), nodes.dense.count});
    const std::optional<RowLookup>& lookup = nodes.lookup;
    if (!lookup) continue;
    while (dense_rows_.size() <= type) dense_rows_.emplace_back(*backend_);
    const std::size_t values = lookup->places.count * lookup->table.width;
    const DeviceMatrix rows = {dense_rows_[type].reset(values), lookup->places.count, lookup->table.width};
    dense_.back() = {rows.data, values};
    if (reduction != nullptr && reduction->draw && rows.rows == nodes.nodes.count) {
      own_rows = rows.data;
    } else {
      backend_->run(
          GatherRows{lookup->table, buffer.device(lookup->extra), buffer.device(lookup->places), rows});
    }
  }
  if (reduction != nullptr) reduce(batch, *reduction, own_rows);
}

void Inputs::list(const Batch& batch, const EdgeListing& listing) {
  listed_ = {listing.offsets.count - 1, listing.entries, batch.buffer.device(listing.offsets),
             columns_.reset(listing.entries), weights_.reset(listing.entries)};
  backend_->run(ListEdges{listing.draw, batch.buffer.device(batch.types[0].nodes), listing.places, listed_,
                          columns_.data(), weights_.data()});
}

void Inputs::reduce(const Batch& batch, const DeviceReduction& reduction, DevicePtr<float> own_rows) {
  const FeatureTable& table = reduction.table;
  const Slice<NodeId> listed = batch.types[0].nodes;
  const DevicePtr<const NodeId> nodes = batch.buffer.device(listed);
  const DeviceMatrix output = {reduced_rows_.reset(listed.count * table.width), listed.count, table.width};
  reduced_ = output.data;
  if (reduction.draw) {
    backend_->run(DrawAndReduce{*reduction.draw, nodes, table, output, own_rows});
  } else if (batch.blocks.back()[0].listing) {
    backend_->run(ReduceRows{listed_, table, output});
  } else if (reduction.edges) {
    backend_->run(ReduceRows{batch.on_device(*reduction.edges), table, output});
  } else {
    backend_->run(GatherRows{.table = table, .places = nodes, .output = output});
  }
}

void Inputs::join(const Batch& batch, const DeviceReduction& reduction) {
  const Slice<NodeId> nodes = batch.types[0].nodes;
  const std::size_t width = reduction.table.width;
  const DeviceMatrix both = {joined_rows_.reset(nodes.count * 2 * width), nodes.count, 2 * width};
  if (reduction.draw) {
    return backend_->run(DrawAndReduce{*reduction.draw,
                                       batch.buffer.device(nodes),
                                       reduction.table,
                                       {both.data, both.rows, width},
                                       both.data + width,
                                       2});
  }
  look_up(batch, &reduction);
  backend_->run(CopyBlock{{reduced_, both.rows, width}, both, both.rows, width});
  backend_->run(CopyBlock{{dense_[0].data, both.rows, width}, both, both.rows, width, 0, width});
}

}  // namespace gnntrain
