#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "nn/model_config.h"
#include "nn/parameters.h"

namespace gnntrain {

// Scores pairs of nodes from their vectors. Whatever depends on one node alone is worked out once for it, so
// a pair costs one pass along a row.
//
//   dot       s . t
//   distmult  (s * weight) . t  (Yang et al., ICLR 2015)
//   mlp       s . t + out . leaky_relu(lin_source(s) + lin_target(t))
//
// A perceptron alone is slow to learn a dot product (Rendle et al., RecSys 2020), so it is given one.
class LinkDecoder {
 public:
  // Declares its weights, so it must be made before they are initialised.
  LinkDecoder(Backend& backend, Parameters& parameters, LinkScore score, std::size_t width);

  // `count` rows of `vectors`. The targets' vectors must last as long as they are scored.
  void prepare_sources(ConstMatrix vectors, DevicePtr<const std::uint32_t> rows, std::size_t count);
  void prepare_targets(ConstMatrix vectors);

  // A score for each entry of `pairs`, whose rows are the prepared sources and whose columns are the targets.
  // Its rows are equally long.
  void score(const SparseRows& pairs, DevicePtr<float> output);
  // output[t][s], for all of the prepared sources and for the prepared targets from `first` on.
  void score_all(std::size_t first, DeviceMatrix output);

  // After `score`, from the gradient of its output. Sets the weights' gradients and that of the targets'
  // vectors, and returns that of the rows that were taken as sources.
  ConstMatrix backward(const SparseRows& pairs, const EdgeRows& by_target, DevicePtr<const float> gradient,
                       DeviceMatrix target_gradient);

  // Gives back the memory that grows with the nodes.
  void release();

 private:
  // One end of the pairs.
  struct End {
    explicit End(Backend& backend) : values(backend), gradient(backend) {}

    std::optional<Weight> weight;
    std::optional<Weight> bias;
    ConstMatrix vectors;
    ConstMatrix prepared;
    DeviceArray<float> values;
    DeviceArray<float> gradient;
  };

  void prepare(End& end, ConstMatrix vectors);
  void pass_back(const End& end, ConstMatrix gradient, DeviceMatrix vector_gradient, bool adds);
  void lay_out_grid(std::size_t sources, std::size_t targets);
  ConstMatrix dotted_sources() const { return out_ ? sources_.vectors : sources_.prepared; }
  void backward_through_perceptron(const SparseRows& pairs, const EdgeRows& by_target,
                                   DevicePtr<const float> gradient, DeviceMatrix source_gradient,
                                   DeviceMatrix target_gradient);
  DeviceMatrix room(DeviceArray<float>& array, std::size_t rows) const {
    return {array.reset(rows * width_), rows, width_};
  }

  Backend* backend_;
  const Parameters* parameters_;
  std::size_t width_;
  std::optional<Weight> diagonal_;
  std::optional<Weight> out_;
  End sources_;
  End targets_;
  DeviceArray<float> gathered_;
  DeviceArray<float> dot_gradient_;
  DeviceArray<float> scratch_;
  // For `score_all`: every pair as a sparse matrix, and the order that transposes the sources.
  std::pair<std::size_t, std::size_t> grid_;
  DeviceArray<std::uint32_t> grid_offsets_;
  DeviceArray<std::uint32_t> grid_entries_;
  DeviceArray<std::uint32_t> transposing_order_;
};

}  // namespace gnntrain
