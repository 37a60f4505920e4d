#pragma once

namespace gnntrain {

// Prints the config's JSON Schema, or its reference as scdoc source.
void run_schema(bool as_manual);

}  // namespace gnntrain
