// The op cases of compute/attention_ops.h.
#pragma once

#include "doctor/trial.h"

namespace gnntrain {

// Which rows have a part for each head.
struct Splits {
  bool own = true;
  bool others = true;
};
inline constexpr Splits kAllSplit;
inline constexpr Splits kSharedOwn = {.own = false};
inline constexpr Splits kSharedOthers = {.others = false};

void edge_softmax_case(Trial& trial, bool node_scores);
void edge_softmax_backward_case(Trial& trial, bool node_scores);
void sum_entries_case(Trial& trial);
void head_aggregate_case(Trial& trial, Splits splits);
void edge_dots_case(Trial& trial, Splits splits);
void pair_scores_case(Trial& trial);
void pair_scores_backward_case(Trial& trial, bool for_vector);

// A product and its backward pass, with heads of any width or of whole words of the gate.
void head_linear_case(Trial& trial, bool whole_words);

}  // namespace gnntrain
