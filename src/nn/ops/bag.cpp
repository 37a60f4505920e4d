#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

class BagOp final : public Op {
 public:
  BagOp(Backend& backend, std::size_t level, Weight table, bool dropped, const EpilogueSpec& epilogue,
        ValueId output)
      : Op(level),
        table_(table),
        dropped_(dropped),
        epilogue_(backend, epilogue),
        output_(output),
        by_column_(backend),
        touched_(backend) {}

  void forward(const Pass& pass) override {
    const DeviceMatrix output = pass.write(output_);
    pass.backend.run(
        Aggregate{bags(pass), pass.parameters.value(table_), epilogue_.for_kernel(pass, output), output});
  }

  void backward(const Pass& pass) override {
    const ConstMatrix gradient = epilogue_.undo(pass, output_);
    const TransposedBags& transposed = pass.nodes().transposed_bags[level()];
    SparseRows columns = pass.batch.on_device(transposed.entries);
    pass.backend.run(Reorder{bags(pass).weights, pass.batch.buffer.device(transposed.order), columns.entries,
                             by_column_.reset(columns.entries)});
    columns.weights = by_column_.data();
    if (!transposed.columns)
      return pass.backend.run(Aggregate{columns, gradient, {}, pass.parameters.gradient(table_)});
    const DeviceMatrix rows = {touched_.reset(columns.rows * table_.cols), columns.rows, table_.cols};
    pass.backend.run(Aggregate{columns, gradient, {}, rows});
    pass.parameters.set_gradient({table_, pass.batch.buffer.host(*transposed.columns),
                                  pass.batch.buffer.device(*transposed.columns), rows});
  }

 private:
  SparseRows bags(const Pass& pass) const {
    SparseRows rows = pass.batch.on_device(pass.nodes().bags);
    rows.rows = pass.rows(level());
    if (dropped_) rows.weights = pass.kept_bag_weights().data();
    return rows;
  }

  Weight table_;
  bool dropped_;
  EpilogueState epilogue_;
  ValueId output_;
  DeviceArray<float> by_column_;
  DeviceArray<float> touched_;
};

}  // namespace

ValueId add_bag(OpList& list, std::size_t level, Weight table, bool dropped, EpilogueSpec epilogue,
                std::optional<ValueId> onto) {
  list.needs(level).bags = true;
  list.needs(level).transposed_bags = list.training;
  list.needs(level).most_bag_columns = list.sparse_rows;
  if (table.rows > list.sparse_rows && !table.derived) list.parameters->learn_by_row(table);
  epilogue.adds = onto.has_value();
  const ValueId output = onto ? list.note_added_to(*onto) : list.add_value(level, table.cols, true);
  list.add(std::make_unique<BagOp>(*list.backend, level, table, dropped, epilogue, output),
           {.kind = OpLabel::Kind::bag, .out = table.cols, .weights = table.rows * table.cols});
  return output;
}

}  // namespace gnntrain
