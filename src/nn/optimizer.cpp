#include "nn/optimizer.h"

#include <algorithm>

#include "dist/ranks.h"

namespace gnntrain {

Optimizer::Optimizer(Backend& backend, Parameters& parameters, const OptimizerStep& settings,
                     const RateSchedule& schedule, std::optional<double> clip_norm, const Ranks& ranks)
    : backend_(&backend),
      parameters_(&parameters),
      sum_(backend, ranks),
      first_moments_(backend),
      second_moments_(backend),
      next_(settings),
      schedule_(schedule),
      peak_rate_(settings.learning_rate),
      clip_norm_(clip_norm),
      packed_(backend) {
  next_.step = 1;
  next_.count = parameters.learned_size();
  next_.weights = parameters.values().data();
  next_.gradients = parameters.gradients().data();
  next_.first_moments = first_moments_.reset_to_zeros(parameters.values().size());
  if (next_.type != OptimizerType::sgd)
    next_.second_moments = second_moments_.reset_to_zeros(parameters.values().size());
  if (ranks.count() > 1 && !parameters.row_gradients().empty()) shared_rows_.emplace(backend);
}

void Optimizer::use_ftrl_for_wide(double learning_rate, double l1) {
  if (!next_.second_moments)
    next_.second_moments = second_moments_.reset_to_zeros(parameters_->values().size());
  wide_ = next_;
  wide_->type = OptimizerType::ftrl;
  wide_->learning_rate = learning_rate;
  wide_->l1 = l1;
}

void Optimizer::restore(std::uint64_t steps, const StreamedTensors& first, const StreamedTensors& second) {
  first_moments_.write(0, parameters_->flatten_streamed(first));
  if (second_moments_.size() > 0) second_moments_.write(0, parameters_->flatten_streamed(second));

  next_.step = steps + 1;
}

void Optimizer::sum_and_clip(DevicePtr<float> gradients, std::size_t count) {
  sum_.add_up(gradients, count);
  if (clip_norm_) backend_->run(ClipGradients{*clip_norm_, count, gradients});
}

// Returns the length of all together.
std::size_t Optimizer::list_parts() {
  parts_.clear();
  if (shared_rows_) shared_rows_->clear();
  std::size_t packed = 0;
  std::size_t next = 0;
  const auto add = [&](std::size_t offset, std::size_t count) -> Part& {
    return parts_.emplace_back(Part{offset, count, std::exchange(packed, packed + count)});
  };
  const auto add_up_to = [&](std::size_t end) {
    const std::size_t middle = std::clamp(parameters_->wide_start(), next, end);
    add(next, middle - next);
    add(middle, end - middle);
  };
  for (const RowGradient& gradient : parameters_->row_gradients()) {
    const Weight& table = gradient.table;
    add_up_to(table.offset);
    next = table.offset + table.rows * table.cols;
    if (!shared_rows_) {
      add(table.offset, gradient.rows.size() * table.cols).table = &gradient;
      continue;
    }
    auto [rows, first] = sum_.gather_rows(gradient.rows);
    touched_.clear();
    touched_.relabel(rows);
    Part& part = add(table.offset, touched_.nodes().size() * table.cols);
    part.table = &gradient;
    part.rows = shared_rows_->add_copy(touched_.nodes().data(), touched_.nodes().size());
    part.places = shared_rows_->add_copy(rows.data() + first, gradient.rows.size());
  }
  add_up_to(next_.count);
  std::erase_if(parts_, [](const Part& part) { return part.count == 0; });
  if (shared_rows_) shared_rows_->send();
  return packed;
}

void Optimizer::pack(const Part& part) {
  const DevicePtr<float> out = packed_.data() + part.packed;
  if (part.table == nullptr)
    return backend_->run(
        CopyBlock{{next_.gradients + part.offset, 1, part.count}, {out, 1, part.count}, 1, part.count});
  const DeviceMatrix rows = {out, part.count / part.table->table.cols, part.table->table.cols};
  if (shared_rows_) backend_->zero(out.as<std::byte>(), part.count * sizeof(float));
  backend_->run(part.table->copy_to(
      rows, shared_rows_ ? shared_rows_->device(part.places) : DevicePtr<const std::uint32_t>()));
}

void Optimizer::update(const Part& part) {
  OptimizerStep op = wide_ && part.offset >= parameters_->wide_start() ? *wide_ : next_;
  op.count = part.count;
  op.gradients = packed_.data() + part.packed;
  for (DevicePtr<float>* values : {&op.weights, &op.first_moments, &op.second_moments}) {
    if (*values) *values = *values + part.offset;
  }
  if (part.table != nullptr) {
    op.rows = shared_rows_ ? shared_rows_->device(part.rows) : part.table->device_rows;
    op.cols = part.table->table.cols;
  }
  backend_->run(op);
}

void Optimizer::step() {
  next_.learning_rate = rate_at(next_.step);
  if (parameters_->row_gradients().empty() && !wide_) {
    sum_and_clip(parameters_->gradients().data(), next_.count);
    backend_->run(next_);
  } else {
    packed_.reset(list_parts());
    for (const Part& part : parts_) pack(part);
    sum_and_clip(packed_.data(), packed_.size());
    for (const Part& part : parts_) update(part);
  }
  ++next_.step;
}

}  // namespace gnntrain
