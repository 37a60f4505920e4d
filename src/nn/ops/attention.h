// Attention over a node's in-edges. It keeps four numbers at most for each edge and head.
#pragma once

#include <optional>

#include "nn/op_list.h"

namespace gnntrain {

struct Attention {
  HeadShape shape;
  ValueId messages = 0;  // Of the sources: split among the heads, or shared by them.

  // Without `vector`, these are the two ends' shares of a score, as in NodeScores; with it, their rows, as in
  // PairScores. No other op may read them, except that with `vector`, `others` may be `messages`.
  ValueId own = 0;
  ValueId others = 0;
  std::optional<Weight> vector;

  // Makes of the edges' features a third share of a score; with `vector`, a third row.
  std::optional<Weight> edge_weight;
  bool averages = false;  // The heads' results are averaged, not joined.
  std::uint32_t keep = kKeepAll;
  std::uint32_t dropout_layer = 0;
};

// For each node of `level` and each head, its neighbours' messages weighted by the softmax of their scores.
ValueId add_attention(OpList& list, std::size_t level, const Attention& attention,
                      const EpilogueSpec& epilogue);

// The [in, heads] matrix that scores an input as `vectors`, a column for each head, scores its product with
// `weight`. `used_later` says that a later op sets the weight's gradient, to which this one then adds.
Weight add_fold(OpList& list, std::size_t level, Weight weight, bool used_later, Weight vectors);

}  // namespace gnntrain
