#include "nn/pass.h"

#include <algorithm>
#include <utility>

namespace gnntrain {
namespace {

bool is_table(const Pass& pass, const Value& value) {
  return pass.chunk != nullptr && value.last_level < value.level;
}

template <class T>
BasicMatrix<T> as_floats(BasicMixed<T> matrix) {
  require(!matrix.is_bf16, "an op that takes only float32 was given bfloat16");
  return matrix.floats();
}

MixedMatrix stored(const Value& value) {
  return {value.data.data().as<std::byte>(), value.data.size() / value.floats_for(1), value.width,
          value.is_bf16};
}

}  // namespace

ConstMixed Pass::read_mixed(ValueId id, std::size_t level) const {
  const Value& value = values[id];
  const bool is_part = value.source == Value::Source::computed && is_table(*this, value);
  return read_all_mixed(id).slice(is_part ? chunk->first_row : 0, rows(level));
}

ConstMixed Pass::read_all_mixed(ValueId id) const {
  const Value& value = values[id];
  const auto carried = [&](Slice<float> rows) {
    return ConstMixed{batch.buffer.device(rows), rows.count / value.width, value.width};
  };
  switch (value.source) {
    case Value::Source::features:
      return inputs.dense(value.type).as_matrix(value.width);
    case Value::Source::reduced_features:
      return inputs.reduced(value.relation).as_matrix(value.width);
    case Value::Source::joined_features:
      return inputs.joined().as_matrix(value.width);
    case Value::Source::shares:
      return carried(batch.types[value.type].shares);
    case Value::Source::ages:
      return carried(batch.types[value.type].ages);
    case Value::Source::history:
      return carried(batch.rows_of(value.type).history);
    case Value::Source::computed:
    case Value::Source::deferred:
      break;
  }
  return stored(value);
}

MixedMatrix Pass::write_mixed(ValueId id) const {
  Value& value = values[id];
  const std::size_t count = rows(value.level);
  if (is_table(*this, value)) return stored(value).slice(chunk->first_row, count);
  value.data.reset(value.floats_for(count));
  return stored(value);
}

ConstMatrix Pass::read(ValueId id, std::size_t level) const { return as_floats(read_mixed(id, level)); }
ConstMatrix Pass::read_all(ValueId id) const { return as_floats(read_all_mixed(id)); }
DeviceMatrix Pass::write(ValueId id) const { return as_floats(write_mixed(id)); }

DeviceMatrix Pass::gradient(ValueId id) const {
  Value& value = values[id];
  const std::size_t count = batch.rows_of(value.type).counts[value.level];
  return {value.gradient.reset(count * value.width), count, value.width};
}

DeviceMatrix Pass::whole_gradient(ValueId id) const {
  const Value& value = values[id];
  if (value.along_edges.transposed.rows > 0) return {value.gradient.data(), value.gradient_rows, value.width};
  const DeviceMatrix total = gradient(id);
  const std::size_t set = std::exchange(values[id].gradient_rows, total.rows);
  if (set < total.rows) {
    backend.zero(total.row(set).as<std::byte>(), (total.rows - set) * total.cols * sizeof(float));
  }
  return total;
}

Pass::Claim Pass::claim_gradient(ValueId id, std::size_t rows) const {
  require(values[id].along_edges.transposed.rows == 0, "a gradient was added to after its last part");
  DeviceMatrix total = gradient(id);
  total.rows = std::min(total.rows, rows);
  std::size_t& set = values[id].gradient_rows;
  return {total, std::min(std::exchange(set, std::max(set, total.rows)), total.rows)};
}

void Pass::add_gradient(ValueId id, ConstMatrix part) const {
  if (!values[id].has_gradient) return;
  const auto [total, rows_to_add] = claim_gradient(id, part.rows);
  backend.run(Elementwise{part, {.addend = total.slice(0, rows_to_add)}, total});
}

Dropout Pass::dropout(std::uint32_t keep, std::uint32_t layer, std::uint32_t part) const {
  constexpr unsigned kPartBits = 8;
  constexpr unsigned kRelationBits = 12;
  const std::uint32_t place = low_word((type << kRelationBits | relation) << kPartBits | part);
  return {keep, random_stream(seed, Purpose::dropout, step, layer, place),
          batch.buffer.device(nodes().nodes)};
}

}  // namespace gnntrain
