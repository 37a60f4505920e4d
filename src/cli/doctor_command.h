#pragma once

namespace gnntrain {

// Having no GPU is no failure. Throws TrainingError if one gives wrong results or cannot be checked.
// If `is_quick`, it leaves out the checks at the size of a real step.
void run_doctor(bool is_quick);

}  // namespace gnntrain
