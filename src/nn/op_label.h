#pragma once

#include <array>
#include <cstddef>

namespace gnntrain {

// What a report needs to know of a part of a step.
struct OpLabel {
  enum class Kind {
    features,
    dropout,
    aggregate,
    linear,
    bag,
    add,
    attention,
    norm,
    embedding,
    score,
    loss,
    optimizer
  };

  Kind kind = Kind::linear;
  std::size_t layer = 0;        // Counts from 1; 0 for what belongs to none.
  std::size_t level = 0;        // Of the rows that it computes.
  std::size_t type = 0;         // Likewise.
  std::size_t relation = 0;     // Of the edges that it follows, if it follows any,
  std::size_t source_type = 0;  // and of the nodes that they come from.

  std::size_t in = 0;   // Values that it reads for a row of a product, or entries in a mean bag.
  std::size_t out = 0;  // Its output's width.
  std::size_t weights = 0;
  bool passes_gradient = false;  // To its input.

  const char* kind_name() const {
    constexpr std::array kNames = {"features",  "dropout", "aggregate", "linear", "bag",  "add",
                                   "attention", "norm",    "embedding", "score",  "loss", "optimizer"};
    return kNames[static_cast<std::size_t>(kind)];
  }
};

}  // namespace gnntrain
