#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class EmbeddingOp final : public Op {
 public:
  EmbeddingOp(Backend& backend, std::size_t level, std::optional<ValueId> features, Weight table,
              ValueId output)
      : Op(level), features_(features), table_(table), output_(output), sums_(backend) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = pass.write(output_);
    const std::size_t first = output.cols - table_.cols;
    if (features_) pass.backend.run(CopyBlock{pass.read(*features_, level()), output, output.rows, first});
    pass.backend.run(
        CopyBlock{pass.parameters.value(table_), output, output.rows, table_.cols, 0, first, nodes(pass)});
  }

  void backward(const Pass& pass) override {
    ConstMatrix rows = pass.whole_gradient(output_);
    Slice<NodeId> touched = pass.nodes().nodes;
    if (const std::optional<RowGroups>& groups = pass.nodes().groups) {
      const DeviceMatrix sums = {sums_.reset(groups->nodes.count * rows.cols), groups->nodes.count,
                                 rows.cols};
      pass.backend.run(Aggregate{pass.batch.on_device(groups->rows), rows, {}, sums});
      rows = sums;
      touched = groups->nodes;
    }
    pass.parameters.set_gradient(
        {table_, pass.batch.buffer.host(touched), pass.batch.buffer.device(touched), rows});
  }

 private:
  static DevicePtr<const NodeId> nodes(const Pass& pass) {
    return pass.batch.buffer.device(pass.nodes().nodes);
  }

  std::optional<ValueId> features_;
  Weight table_;
  ValueId output_;
  DeviceArray<float> sums_;
};

}  // namespace

ValueId add_embedding(OpList& list, std::size_t level, std::optional<ValueId> features, Weight table) {
  if (features) list.note_read(*features, level, level);
  list.needs(level).embeddings = list.training;
  if (table.rows > list.sparse_rows) list.parameters->learn_by_row(table);
  const std::size_t width = (features ? list.values[*features].width : 0) + table.cols;
  const ValueId output = list.add_value(level, width, true);
  list.add(std::make_unique<EmbeddingOp>(*list.backend, level, features, table, output),
           {.kind = OpLabel::Kind::embedding, .out = width});
  return output;
}

}  // namespace gnntrain
