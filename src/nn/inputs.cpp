#include "nn/inputs.h"

namespace gnntrain {

void Inputs::unpack(const Batch& batch) {
  const BatchBuffer& buffer = batch.buffer;
  const NodeRows& nodes = batch.types[0];
  const Block* last = batch.blocks.empty() ? nullptr : &batch.blocks.back()[0];
  const DeviceReduction* reduction = last != nullptr && last->on_device ? &*last->on_device : nullptr;
  dense_.clear();
  for (const NodeRows& each : batch.types) dense_.push_back({buffer.device(each.dense), each.dense.count});
  if (last != nullptr) reduced_ = buffer.device(last->reduced);

  DevicePtr<float> own_rows;
  if (const std::optional<RowLookup>& lookup = nodes.lookup) {
    const std::size_t values = lookup->places.count * lookup->table.width;
    const DeviceMatrix rows = {dense_rows_.reset(values), lookup->places.count, lookup->table.width};
    dense_[0] = {rows.data, values};
    if (reduction != nullptr && reduction->draw && rows.rows == nodes.nodes.count) {
      own_rows = rows.data;
    } else {
      backend_->run(
          GatherRows{lookup->table, buffer.device(lookup->extra), buffer.device(lookup->places), rows});
    }
  }
  if (reduction != nullptr) reduce(batch, *reduction, own_rows);
}

void Inputs::reduce(const Batch& batch, const DeviceReduction& reduction, DevicePtr<float> own_rows) {
  const FeatureTable& table = reduction.table;
  const Slice<NodeId> listed = batch.types[0].nodes;
  const DevicePtr<const NodeId> nodes = batch.buffer.device(listed);
  const DeviceMatrix output = {reduced_rows_.reset(listed.count * table.width), listed.count, table.width};
  reduced_ = output.data;
  if (reduction.draw) {
    backend_->run(DrawAndReduce{*reduction.draw, nodes, table, output, own_rows});
  } else if (reduction.edges) {
    backend_->run(ReduceRows{batch.on_device(*reduction.edges), table, output});
  } else {
    backend_->run(GatherRows{.table = table, .places = nodes, .output = output});
  }
}

}  // namespace gnntrain
