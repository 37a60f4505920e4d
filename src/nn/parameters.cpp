#include "nn/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "base/parallel.h"
#include "base/random.h"

namespace gnntrain {
namespace {

// Calls `visit(at, place)` for `count` values of a saved tensor from `first` on, with the place of each in
// its weight. That has `rows` rows if it is saved transposed, and otherwise counts as one row.
template <class Visit>
void for_each_place(std::size_t rows, std::size_t size, std::size_t first, std::size_t count,
                    const Visit& visit) {
  const std::size_t cols = size / rows;
  for (std::size_t at = 0, row = first % rows, col = first / rows; at < count; ++at) {
    visit(at, row * cols + col);
    if (++row < rows) continue;
    row = 0;
    ++col;
  }
}

// Box and Muller's method, on the two words that an even column shares with the next.
float normal_draw(const RandomWords& words, std::size_t col) {
  const double radius = std::sqrt(-2 * std::log(1.0 - unit_interval(words[col & 2])));
  const double angle = 2 * std::numbers::pi * unit_interval(words[(col & 2) + 1]);
  return static_cast<float>(radius * (col % 2 == 0 ? std::cos(angle) : std::sin(angle)));
}

std::size_t padded(std::size_t values) { return round_up(values, kCacheLine / sizeof(float)); }

}  // namespace

Weight Parameters::matrix(const std::string& name, std::size_t in, std::size_t out, double bound,
                          std::size_t rows_below) {
  return declare({name, {out, in}, {size_, in, out}, bound}, in + rows_below);
}

Weight Parameters::matrix_below(Weight upper, const std::string& name, std::size_t in, double bound) {
  return declare({name, {upper.cols, in}, upper.slice(upper.rows, in), bound}, 0);
}

Weight Parameters::bias_below(Weight upper, const std::string& name, double bound) {
  return declare({name, {upper.cols}, upper.slice(upper.rows, 1), bound}, 0);
}

Weight Parameters::bias(const std::string& name, std::size_t out, double bound) {
  return declare({name, {out}, {size_, 1, out}, bound});
}

Weight Parameters::tensor(const std::string& name, std::vector<std::size_t> shape, double bound) {
  Weight weight = {size_, 1, shape.back()};
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) weight.rows *= shape[axis];
  return declare({name, std::move(shape), weight, bound, false});
}

Weight Parameters::vectors(const std::string& name, std::size_t rows, std::size_t width, double deviation) {
  return declare({name, {rows, width}, {size_, rows, width}, deviation, false, true});
}

Weight Parameters::head_vectors(const std::string& name, std::size_t heads, std::size_t width, double bound) {
  return declare({name, {1, heads, width}, {size_, width, heads}, bound});
}

Weight Parameters::ones(const std::string& name, std::size_t width) {
  return declare({.name = name, .shape = {width}, .weight = {size_, 1, width}, .center = 1});
}

Weight Parameters::statistic(const std::string& name, std::size_t width, float start) {
  const Weight weight = {.offset = running_size_, .rows = 1, .cols = width, .running = true};
  return declare({.name = name, .shape = {width}, .weight = weight, .center = start});
}

Tensors Parameters::named_statistics() const {
  Tensors tensors;
  for (const Entry& entry : entries_) {
    if (entry.weight.running) tensors[entry.name] = {entry.shape, read(entry.weight)};
  }
  return tensors;
}

void Parameters::take_statistics(const Tensors& tensors) {
  for (const Entry& entry : entries_) {
    const auto found = tensors.find(entry.name);
    if (!entry.weight.running || found == tensors.end() || found->second.shape != entry.shape) continue;
    if (const auto* values = std::get_if<std::vector<float>>(&found->second.values))
      write(entry.weight, *values);
  }
}

Weight Parameters::derived(std::size_t rows, std::size_t cols) {
  derived_size_ += padded(rows * cols);
  if (values_.size() > 0) make_room_for_derived();
  return {derived_size_ - padded(rows * cols), rows, cols, true};
}

std::map<std::string, std::vector<std::size_t>> Parameters::shapes() const {
  std::map<std::string, std::vector<std::size_t>> shapes;
  for (const Entry& entry : entries_) shapes[entry.name] = entry.shape;
  return shapes;
}

Weight Parameters::declare(Entry entry, std::optional<std::size_t> rows) {
  for (const Entry& earlier : entries_) {
    if (earlier.name != entry.name) continue;
    require(earlier.shape == entry.shape, "a parameter was declared with two shapes");
    return earlier.weight;
  }
  require(values_.size() == 0, "a parameter was declared too late");
  (entry.weight.running ? running_size_ : size_) +=
      padded(rows.value_or(entry.weight.rows) * entry.weight.cols);
  return entries_.emplace_back(std::move(entry)).weight;
}

void Parameters::learn_by_row(Weight table) {
  const auto later = std::ranges::find_if(
      by_row_, [&](const RowGradient& each) { return each.table.offset >= table.offset; });
  if (later == by_row_.end() || later->table.offset != table.offset) by_row_.insert(later, {table});
}

void Parameters::set_gradient(const RowGradient& rows) {
  for (RowGradient& each : by_row_) {
    if (rows.table.derived || each.table.offset != rows.table.offset) continue;
    each = rows;
    return;
  }
  const DeviceMatrix table = gradient(rows.table);
  backend_->zero(table.data.as<std::byte>(), table.size() * sizeof(float));
  backend_->run(rows.copy_to(table, rows.device_rows));
}

void Parameters::clear_gradients() {
  std::size_t first = 0;
  const auto clear_up_to = [&](std::size_t end) {
    backend_->zero((gradients_.data() + first).as<std::byte>(), (end - first) * sizeof(float));
  };
  for (RowGradient& each : by_row_) {
    clear_up_to(each.table.offset);
    first = each.table.offset + each.table.rows * each.table.cols;
    each = {each.table};
  }
  clear_up_to(size_);
}

void Parameters::make_room_for_derived() {
  if (derived_size_ == 0) return;
  derived_.reset_to_zeros(derived_size_);
  if (gradients_.size() > 0) derived_gradients_.reset_to_zeros(derived_size_);
}

void Parameters::load(std::span<const float> flat) {
  make_room_for_derived();
  values_.upload(flat);
}

void Parameters::initialize(std::uint64_t seed) {
  gradients_.reset_to_zeros(size_ + running_size_);
  std::vector<float> flat(size_ + running_size_);
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const auto& [name, shape, weight, bound, transposed, normal, center] = entries_[index];
    if (center != 0) std::fill_n(flat.data() + start_of(weight), weight.rows * weight.cols, center);
    if (bound == 0) continue;
    const RandomKey stream = random_stream(seed, Purpose::weights, 0, 0, low_word(index));
    parallel_ranges(weight.rows, 4096, [&, &entry = entries_[index]](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        RandomWords words = {};
        for (std::size_t col = 0; col < entry.weight.cols; ++col) {
          if (col % 4 == 0) words = random_words(stream, low_word(row), low_word(col / 4));
          const float draw = entry.normal ? normal_draw(words, col) : 2 * unit_interval(words[col % 4]) - 1;
          flat[entry.weight.offset + row * entry.weight.cols + col] = draw * static_cast<float>(entry.bound);
        }
      }
    });
  }
  load(flat);
}

std::size_t Parameters::count() const {
  std::size_t count = 0;
  for (const Entry& entry : entries_)
    count += entry.weight.running ? 0 : entry.weight.rows * entry.weight.cols;
  return count;
}

StreamedTensors Parameters::stream(std::span<const float> flat) const {
  StreamedTensors tensors;
  for (const Entry& entry : entries_) {
    const auto own = flat.subspan(start_of(entry.weight), entry.weight.rows * entry.weight.cols);
    tensors[entry.name] = {entry.shape,
                           [own, rows = entry.saved_rows()](std::size_t first, std::span<float> out) {
                             for_each_place(rows, own.size(), first, out.size(),
                                            [&](std::size_t at, std::size_t place) { out[at] = own[place]; });
                           }};
  }
  return tensors;
}

Tensors Parameters::name(std::span<const float> flat) const {
  Tensors tensors;
  for (const auto& [name, tensor] : stream(flat)) {
    std::vector<float> values(tensor.size());
    tensor.read(0, values);
    tensors[name] = {tensor.shape, std::move(values)};
  }
  return tensors;
}

std::vector<float> Parameters::flatten_streamed(const StreamedTensors& tensors) const {
  std::vector<float> flat(size_ + running_size_);
  for (const Entry& entry : entries_) {
    const auto found = tensors.find(entry.name);
    if (found == tensors.end() || found->second.shape != entry.shape) {
      throw DataError(fmt::format("the weights have no float32 tensor {} of shape [{}]", entry.name,
                                  fmt::join(entry.shape, ", ")),
                      "use the model settings and the features that they were trained with");
    }
    float* own = flat.data() + start_of(entry.weight);
    found->second.for_each_piece([&](std::size_t first, std::span<const float> piece) {
      for_each_place(entry.saved_rows(), found->second.size(), first, piece.size(),
                     [&](std::size_t at, std::size_t place) { own[place] = piece[at]; });
    });
  }
  return flat;
}

std::vector<float> Parameters::flatten(const Tensors& tensors) const {
  StreamedTensors floats;
  for (const auto& [name, tensor] : tensors) {
    const auto* values = std::get_if<std::vector<float>>(&tensor.values);
    if (values == nullptr) continue;
    floats[name] = {tensor.shape, [values](std::size_t first, std::span<float> out) {
                      std::copy_n(values->data() + first, out.size(), out.begin());
                    }};
  }
  return flatten_streamed(floats);
}

}  // namespace gnntrain
