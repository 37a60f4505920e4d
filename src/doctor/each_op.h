// The rows of the table of op tests.
#pragma once

#include "compute/row_ops.h"
#include "doctor/trial.h"

namespace gnntrain {

// The op cases of compute/attention_ops.h.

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

// The op cases of compute/message_ops.h.

void sum_messages_case(Trial& trial, bool has_heads);
void score_messages_case(Trial& trial);
void sum_message_gradients_case(Trial& trial, bool has_heads);
void message_weight_gradient_case(Trial& trial, bool has_heads);

// The op cases that fuse a sum along edges with its neighbour in the model.
struct EdgeGradientSettings {
  std::size_t hub_length = 1;
  bool is_joined = false;
};

void edge_gradient_case(Trial& trial, const EdgeGradientSettings& settings);
void join_case(Trial& trial, bool bf16);

// The op cases in bfloat16.
struct Bf16Settings {
  bool is_stored = false;  // The first input is bfloat16 already, and so is a forward output.
  std::size_t heads = 1;
};

void linear_bf16_case(Trial& trial, const Bf16Settings& settings);
// `open` gates in four.
void linear_backward_bf16_case(Trial& trial, const Bf16Settings& settings, std::uint32_t open);
void aggregate_bf16_case(Trial& trial);

// The op cases that read features or edges that the device holds.
struct DrawSettings {
  Reduction reduction = Reduction::mean;
  std::uint32_t fanout = 1;
  bool replace = false;
  bool halves = false;
  bool side_by_side = false;
  bool rounds = false;  // The output is bfloat16.
  bool hides = false;
};

void gather_rows_case(Trial& trial, bool halves, bool rounds = false);
void reduce_rows_case(Trial& trial, bool halves);
// These expect the edges that the producers' sampler draws.
void draw_case(Trial& trial, const DrawSettings& settings);
void list_edges_case(Trial& trial, Reduction reduction);
void draw_hop_case(Trial& trial, const DrawSettings& settings);

// The op cases of the losses, and of clipping their gradients.
void softmax_case(Trial& trial, bool weighted);
void sigmoid_case(Trial& trial, bool weighted);
void distance_case(Trial& trial, PointwiseError error);
void clip_case(Trial& trial);

void optimizer_case(Trial& trial, OptimizerType type, bool by_row = false);

// The op cases of compute/row_ops.h.
void normalize_case(Trial& trial, Norm norm, bool training);
void normalize_backward_case(Trial& trial, Norm norm);
void aggregate_max_case(Trial& trial);
void aggregate_max_backward_case(Trial& trial);
void scale_rows_case(Trial& trial);
void dot_case(Trial& trial);
void join_columns_case(Trial& trial);
void copy_block_case(Trial& trial);

}  // namespace gnntrain
