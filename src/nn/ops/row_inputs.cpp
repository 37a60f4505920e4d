#include <cstdint>
#include <memory>

#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class WordSumsOp final : public Op {
 public:
  WordSumsOp(Backend& backend, Weight table, bool is_wide, ValueId output)
      : Op(0), table_(table), is_wide_(is_wide), output_(output), touched_(backend) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = by_sum(pass.write(output_));
    pass.backend.run(Aggregate{pass.batch.on_device(picks(pass).forward),
                               pass.parameters.value(table_),
                               {.addend = is_wide_ ? ConstMatrix(output) : ConstMatrix{}},
                               output});
  }

  void backward(const Pass& pass) override {
    const Slice<std::uint32_t> categories = pass.batch.rows.value().categories;
    const DeviceMatrix rows = {touched_.reset(categories.count * table_.cols), categories.count, table_.cols};
    pass.backend.run(Aggregate{
        pass.batch.on_device(picks(pass).backward), by_sum(pass.whole_gradient(output_)), {}, rows});
    pass.parameters.set_gradient(
        {table_, pass.batch.buffer.host(categories), pass.batch.buffer.device(categories), rows});
  }

 private:
  const RowInputs::Picks& picks(const Pass& pass) const {
    return is_wide_ ? pass.batch.rows.value().wide : pass.batch.rows.value().fields;
  }
  DeviceMatrix by_sum(DeviceMatrix matrix) const {
    return {matrix.data, matrix.size() / table_.cols, table_.cols};
  }

  Weight table_;
  bool is_wide_;
  ValueId output_;
  DeviceArray<float> touched_;
};

class NodeVectorsOp final : public Op {
 public:
  NodeVectorsOp(std::size_t column, ValueId vectors, ValueId output)
      : Op(0), column_(column), vectors_(vectors), output_(output) {}

  void forward(const Pass& pass) override {
    pass.backend.run(Aggregate{
        pass.batch.on_device(picks(pass).forward), pass.read_all(vectors_), {}, pass.write(output_)});
  }

  void backward(const Pass& pass) override {
    const auto [total, rows_to_add] = pass.claim_gradient(vectors_);
    pass.backend.run(Aggregate{pass.batch.on_device(picks(pass).backward),
                               pass.whole_gradient(output_),
                               {.addend = total.slice(0, rows_to_add)},
                               total});
  }

 private:
  const RowInputs::Picks& picks(const Pass& pass) const { return pass.batch.rows.value().nodes[column_]; }

  std::size_t column_;
  ValueId vectors_;
  ValueId output_;
};

void add_sums(OpList& list, Weight table, bool is_wide, ValueId output) {
  if (table.rows > list.sparse_rows) list.parameters->learn_by_row(table);
  list.add(std::make_unique<WordSumsOp>(*list.backend, table, is_wide, output),
           {.kind = OpLabel::Kind::embedding, .out = list.values[output].width});
}

}  // namespace

ValueId add_field_vectors(OpList& list, Weight table, std::size_t fields) {
  const ValueId output = list.add_value(0, fields * table.cols, true);
  add_sums(list, table, false, output);
  return output;
}

void add_word_sums(OpList& list, Weight table, ValueId onto) { add_sums(list, table, true, onto); }

ValueId add_node_vectors(OpList& list, std::size_t column, ValueId vectors) {
  const std::size_t width = list.values[vectors].width;
  const ValueId output = list.add_value(0, width, true);
  list.add(std::make_unique<NodeVectorsOp>(column, vectors, output),
           {.kind = OpLabel::Kind::embedding, .out = width});
  return output;
}

}  // namespace gnntrain
