// What `gnntrain explain` prints.
#pragma once

#include <string>

#include "explain/explanations.h"

namespace gnntrain {

std::string explanation_text(const RunExplanation& explanation);
std::string explanation_text(const ExampleExplanation& explanation);
std::string explanation_json(const RunExplanation& explanation);
std::string explanation_json(const ExampleExplanation& explanation);

}  // namespace gnntrain
