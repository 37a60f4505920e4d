#include "nn/pass.h"

#include <algorithm>
#include <utility>

namespace gnntrain {
namespace {

bool is_table(const Pass& pass, const Value& value) {
  return pass.chunk != nullptr && value.last_level < value.level;
}

}  // namespace

ConstMatrix Pass::read(ValueId id, std::size_t level) const {
  const Value& value = values[id];
  if (value.source == Value::Source::joined_features) return {inputs.joined(), rows(level), value.width};
  if (value.source != Value::Source::computed) {
    return {value.source == Value::Source::features ? inputs.dense(value.type) : inputs.reduced(),
            rows(level), value.width};
  }
  return read_all(id).slice(is_table(*this, value) ? chunk->first_row : 0, rows(level));
}

ConstMatrix Pass::read_all(ValueId id) const {
  const Value& value = values[id];
  if (value.source != Value::Source::computed) {
    return {inputs.dense(value.type), inputs.dense_values(value.type) / value.width, value.width};
  }
  return {value.data.data(), value.data.size() / value.width, value.width};
}

DeviceMatrix Pass::write(ValueId id) const {
  Value& value = values[id];
  const std::size_t count = rows(value.level);
  if (is_table(*this, value)) return {value.data.data() + chunk->first_row * value.width, count, value.width};
  return {value.data.reset(count * value.width), count, value.width};
}

DeviceMatrix Pass::gradient(ValueId id) const {
  Value& value = values[id];
  const std::size_t count = batch.rows_of(value.type).counts[value.level];
  return {value.gradient.reset(count * value.width), count, value.width};
}

DeviceMatrix Pass::whole_gradient(ValueId id) const {
  const DeviceMatrix total = gradient(id);
  const std::size_t set = std::exchange(values[id].gradient_rows, total.rows);
  if (set < total.rows) {
    backend.zero(total.row(set).as<std::byte>(), (total.rows - set) * total.cols * sizeof(float));
  }
  return total;
}

Pass::Claim Pass::claim_gradient(ValueId id, std::size_t rows) const {
  require(!values[id].is_undone, "a gradient was added to after its epilogue was undone");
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
