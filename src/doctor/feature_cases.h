// The op cases that read features or edges that the device holds.
#pragma once

#include "doctor/trial.h"

namespace gnntrain {

struct DrawSettings {
  Reduction reduction = Reduction::mean;
  std::uint32_t fanout = 1;
  bool replace = false;
  bool halves = false;
  bool side_by_side = false;
};

void gather_rows_case(Trial& trial, bool halves);
void reduce_rows_case(Trial& trial, bool halves);
// These expect the edges that the producers' sampler draws.
void draw_case(Trial& trial, const DrawSettings& settings);
void list_edges_case(Trial& trial, Reduction reduction);
void draw_hop_case(Trial& trial, const DrawSettings& settings);

}  // namespace gnntrain
