#include "linalg/ridge.h"

#include <algorithm>
#include <numeric>

#include "linalg/centered_rows.h"

namespace gnntrain {

Ridge::Ridge(Backend& backend, const DenseFeatures& inputs, std::vector<float> targets) : backend_(&backend) {
  const std::size_t width = inputs.width;
  const std::size_t rows = inputs.floats.size() / width;
  const std::size_t outputs = targets.size() / rows;
  input_means_ = column_moments({inputs}, rows).means;
  target_means_.resize(outputs);
  for (std::size_t at = 0; at < targets.size(); ++at)
    target_means_[at % outputs] += targets[at] / static_cast<double>(rows);
  for (std::size_t at = 0; at < targets.size(); ++at)
    targets[at] = static_cast<float>(targets[at] - target_means_[at % outputs]);

  CenteredRows centered(backend, {inputs}, rows, input_means_);
  std::vector<float> identity(width * width);
  for (std::size_t row = 0; row < width; ++row) identity[row * width + row] = 1;
  const OwnedMatrix gram(backend, width, width);
  centered.gram_times(OwnedMatrix(backend, identity, width).view(), gram.view());
  gram_ = eigen_pairs(gram.download(), width);

  const OwnedMatrix product(backend, width, outputs);
  centered.transposed_times(targets, product.view());
  const std::vector<float> moments = product.download();
  moments_.resize(moments.size());
  for (std::size_t index = 0; index < width; ++index) {
    for (std::size_t row = 0; row < width; ++row) {
      for (std::size_t col = 0; col < outputs; ++col)
        moments_[index * outputs + col] += gram_.vector(index, row) * moments[row * outputs + col];
    }
  }
}

double Ridge::typical_penalty() const {
  const double sum = std::accumulate(gram_.values.begin(), gram_.values.end(), 0.0);
  return sum > 0 ? sum / static_cast<double>(gram_.values.size()) : 1;
}

Array<float> Ridge::predict(const DenseFeatures& inputs, double penalty) const {
  const std::size_t width = inputs.width;
  const std::size_t outputs = target_means_.size();
  std::vector<double> sums(width * outputs);
  for (std::size_t index = 0; index < width; ++index) {
    const double shrink = 1 / (std::max(gram_.values[index], 0.0) + penalty);
    for (std::size_t row = 0; row < width; ++row) {
      const double factor = gram_.vector(index, row) * shrink;
      for (std::size_t col = 0; col < outputs; ++col)
        sums[row * outputs + col] += factor * moments_[index * outputs + col];
    }
  }
  const OwnedMatrix weights(*backend_, std::vector<float>(sums.begin(), sums.end()), outputs);
  Array<float> predictions =
      CenteredRows(*backend_, {inputs}, inputs.floats.size() / width, input_means_).times(weights.view());
  for (std::size_t at = 0; at < predictions.size(); ++at)
    predictions[at] += static_cast<float>(target_means_[at % outputs]);
  return predictions;
}

}  // namespace gnntrain
