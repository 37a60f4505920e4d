// The table of op tests that every back end must pass. The tests and `gnntrain doctor` both run it.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "doctor/trial.h"

namespace gnntrain {

struct OpCase {
  const char* name;
  void (*run)(Trial& trial);

  bool is_bf16() const { return std::string_view(name).find("bfloat16") != std::string_view::npos; }
};

std::span<const OpCase> op_cases();

// Runs `op` at sizes on both sides of every vector, word, panel and strip. Returns the first thing that was
// wrong, or nothing. Matrix products must be strict.
std::string find_fault(Backend& backend, const OpCase& op);
// The same at one size.
std::string find_fault(Backend& backend, const OpCase& op, const OpShape& shape);

// Enough to fill the largest GPU, and too slow to emulate.
inline constexpr OpShape kLargeShape = {4500, 100, 256};

}  // namespace gnntrain
