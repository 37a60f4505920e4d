#include "doctor/each_op.h"
#include "doctor/operands.h"

namespace gnntrain {
namespace {

// The rows or the columns that a norm standardises.
struct Groups {
  Groups(const OpShape& shape, Norm norm)
      : by_column(norm == Norm::batch),
        cols(shape.out),
        count(by_column ? shape.out : shape.rows),
        size(static_cast<double>(by_column ? shape.rows : shape.out)) {}

  std::size_t of(std::size_t at) const { return by_column ? at % cols : at / cols; }

  template <class Term>
  Doubles means(const Term& term) const {
    Doubles sums(count);
    for (std::size_t at = 0; at < count * static_cast<std::size_t>(size); ++at)
      sums[of(at)] += term(at) / size;
    return sums;
  }

  bool by_column;
  std::size_t cols;
  std::size_t count;
  double size;
};

// Whole numbers from `least` on, so few that they often tie.
Operand few_values(Trial& trial, std::size_t rows, float least) {
  std::vector<float> values(rows * trial.shape.out);
  for (float& value : values) value = least + static_cast<float>(trial.numbers.below(5));
  return {{trial.upload(values), rows, trial.shape.out}, values};
}

}  // namespace

void normalize_case(Trial& trial, Norm norm, bool training) {
  const std::size_t cols = trial.shape.out;
  const Groups groups(trial.shape, norm);
  const Operand input = trial.random(trial.shape.rows, cols, 3);
  const Operand weight = trial.random(1, cols);
  const Operand running_means = trial.random(1, cols);
  const FullEpilogue epilogue(trial, Activation::gelu);
  const ApplyNorm op = {
      norm,
      input.device,
      weight.device.data,
      {trial.random(1, groups.count).device.data, trial.random(1, groups.count).device.data},
      epilogue.device,
      epilogue.output.device,
      training,
      running_means.device.data,
      trial.upload(std::vector(cols, 2.0F))};
  trial.backend.run(op);

  Doubles means = groups.means([&](std::size_t at) { return input.host[at]; });
  Doubles variances =
      groups.means([&](std::size_t at) { return std::pow(input.host[at] - means[groups.of(at)], 2); });
  Doubles new_means(running_means.host.begin(), running_means.host.end());
  Doubles new_variances(cols, 2);
  if (groups.by_column && !training) {
    means = new_means;
    variances = new_variances;
  }
  for (std::size_t col = 0; col < cols && groups.by_column && training && groups.size > 1; ++col) {
    new_means[col] = 0.9 * new_means[col] + 0.1 * means[col];
    new_variances[col] = 0.9 * new_variances[col] + 0.1 * variances[col] * groups.size / (groups.size - 1);
  }
  Doubles scales;
  for (const double variance : variances) scales.push_back(1 / std::sqrt(variance + 1e-5));
  Doubles z;
  for (std::size_t at = 0; at < input.host.size(); ++at) {
    z.push_back((input.host[at] - means[groups.of(at)]) * scales[groups.of(at)] * weight.host[at % cols]);
  }
  epilogue.expect(trial, z);
  trial.expect("means", op.statistics.means, means);
  trial.expect("scales", op.statistics.scales, scales);
  trial.expect("running means", op.running_means, new_means);
  trial.expect("running variances", op.running_variances, new_variances);
}

void normalize_backward_case(Trial& trial, Norm norm) {
  const std::size_t rows = trial.shape.rows;
  const std::size_t cols = trial.shape.out;
  const Groups groups(trial.shape, norm);
  const Operand input = trial.random(rows, cols);
  const Operand weight = trial.random(1, cols);
  const Operand means = trial.random(1, groups.count);
  const Operand scales = trial.random(1, groups.count);
  const Operand gradient = trial.random(rows, cols, 1 / std::sqrt(static_cast<float>(rows)));
  const Operand earlier = trial.random(rows, cols);
  const auto standard = [&](std::size_t at) {
    return (double{input.host[at]} - means.host[groups.of(at)]) * scales.host[groups.of(at)];
  };
  Doubles bias_gradient(cols);
  Doubles weight_gradient(cols);
  for (std::size_t at = 0; at < input.host.size(); ++at) {
    bias_gradient[at % cols] += gradient.host[at];
    weight_gradient[at % cols] += gradient.host[at] * standard(at);
  }
  const ApplyNormBackward op = {norm,
                                input.device,
                                weight.device.data,
                                {means.device.data, scales.device.data},
                                gradient.device,
                                trial.upload(std::vector<float>(bias_gradient.begin(), bias_gradient.end())),
                                trial.random(1, cols).device.data,
                                earlier.device,
                                rows / 2};
  trial.backend.run(op);

  const auto weighted = [&](std::size_t at) { return double{gradient.host[at]} * weight.host[at % cols]; };
  const Doubles plain = groups.means(weighted);
  const Doubles along = groups.means([&](std::size_t at) { return weighted(at) * standard(at); });
  Doubles back = leading_rows(earlier, op.rows_to_add);
  for (std::size_t at = 0; at < back.size(); ++at) {
    const std::size_t group = groups.of(at);
    back[at] += scales.host[group] * (weighted(at) - plain[group] - standard(at) * along[group]);
  }
  trial.expect("weight gradient", op.weight_gradient, weight_gradient);
  trial.expect("input gradient", earlier.device.data, back);
}

void aggregate_max_case(Trial& trial) {
  const std::size_t cols = trial.shape.out;
  const SparseOperand sparse(trial, 3200);
  const Operand input = few_values(trial, trial.shape.in, -3);
  const AggregateMax op = {sparse.device, input.device, trial.random(trial.shape.rows, cols).device,
                           trial.random(trial.shape.rows, cols).device.data};
  trial.backend.run(op);
  Doubles largest(op.output.size());
  Doubles ties(op.output.size());
  for (std::size_t entry = 0; entry < sparse.columns.size(); ++entry) {
    for (std::size_t col = 0; col < cols; ++col) {
      const std::size_t at = sparse.rows[entry] * cols + col;
      const double value = input.at(sparse.columns[entry], col);
      if (value > largest[at]) ties[at] = 0;
      if (ties[at] == 0) largest[at] = value;
      if (value == largest[at]) ++ties[at];
    }
  }
  trial.expect("output", op.output.data, largest);
  trial.expect("ties", op.ties, ties);
}

void aggregate_max_backward_case(Trial& trial) {
  const std::size_t cols = trial.shape.out;
  const SparseOperand sparse(trial, 3200);
  const Operand input = few_values(trial, trial.shape.rows, -3);
  const Operand output = few_values(trial, trial.shape.in, -3);
  const Operand ties = few_values(trial, trial.shape.in, 1);
  const Operand gradient = trial.random(trial.shape.in, cols, 0.001F);
  const Operand earlier = trial.random(trial.shape.rows, cols);
  trial.backend.run(AggregateMaxBackward{sparse.device, input.device, output.device.data, ties.device.data,
                                         gradient.device.data, earlier.device, trial.shape.rows / 2});
  Doubles back = leading_rows(earlier, trial.shape.rows / 2);
  for (std::size_t entry = 0; entry < sparse.columns.size(); ++entry) {
    const std::size_t row = sparse.rows[entry];
    const std::size_t other = sparse.columns[entry];
    for (std::size_t col = 0; col < cols; ++col) {
      if (input.at(row, col) == output.at(other, col))
        back[row * cols + col] += gradient.at(other, col) / ties.at(other, col);
    }
  }
  trial.expect("input gradient", earlier.device.data, back);
}

void scale_rows_case(Trial& trial) {
  const Operand input = trial.random(trial.shape.rows, trial.shape.out);
  const Operand excess = trial.random(1, 1);
  const FullEpilogue epilogue(trial, Activation::relu);
  trial.backend.run(ScaleRows{input.device, excess.device.data, epilogue.device, epilogue.output.device});
  Doubles z;
  for (const float value : input.host) z.push_back((1 + excess.at(0, 0)) * value);
  epilogue.expect(trial, z);
}

void dot_case(Trial& trial) {
  const Operand left = trial.random(trial.shape.rows, trial.shape.out);
  const Operand right =
      trial.random(trial.shape.rows, trial.shape.out, 1 / std::sqrt(static_cast<float>(left.host.size())));
  const Operand output = trial.random(1, 1);
  trial.backend.run(Dot{left.device, right.device.data, output.device.data});
  double sum = 0;
  for (std::size_t at = 0; at < left.host.size(); ++at) sum += double{left.host[at]} * right.host[at];
  trial.expect("output", output.device.data, {sum});
}

void copy_block_case(Trial& trial) {
  const auto [rows, in, cols] = trial.shape;
  const Operand input = trial.random(in + rows, cols + 2);
  std::vector<std::uint32_t> from;
  std::vector<std::uint32_t> to;
  for (std::size_t row = 0; row < rows; ++row) {
    from.push_back(trial.numbers.below(in + rows));
    to.push_back(low_word(2 * (rows - 1 - row)));
  }
  for (const bool is_listed : {false, true}) {
    const Operand output = trial.random(2 * rows, cols + 3);
    CopyBlock op = {input.device, output.device, rows, cols, 1, 2};
    if (is_listed) {
      op.from = trial.upload(from);
      op.to = trial.upload(to);
    }
    trial.backend.run(op);
    Doubles copied(output.host.begin(), output.host.end());
    for (std::size_t at = 0; at < rows * cols; ++at) {
      const std::size_t row = at / cols;
      copied[(is_listed ? to[row] : row) * (cols + 3) + 2 + at % cols] =
          input.at(is_listed ? from[row] : row, 1 + at % cols);
    }
    trial.expect("output", output.device.data, copied);
  }
}

void join_columns_case(Trial& trial) {
  const auto [rows, in, out] = trial.shape;
  const SparseOperand sparse(trial, 300);
  const Operand dense = trial.random(rows, out - 1);
  const Operand output = trial.random(rows, out - 1 + in);
  trial.backend.run(JoinColumns{dense.device, sparse.device, output.device});
  Doubles joined(output.host.size());
  for (std::size_t at = 0; at < dense.host.size(); ++at) joined[at + at / (out - 1) * in] = dense.host[at];
  for (std::size_t entry = 0; entry < sparse.columns.size(); ++entry) {
    joined[sparse.rows[entry] * output.device.cols + out - 1 + sparse.columns[entry]] +=
        sparse.weights[entry];
  }
  trial.expect("output", output.device.data, joined);
}

}  // namespace gnntrain
