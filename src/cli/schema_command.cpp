#include "cli/schema_command.h"

#include "cli/console.h"
#include "train/experiment.h"

namespace gnntrain {

void run_schema(bool as_manual) {
  print_result(as_manual ? config::reference_page<Experiment>() : config::json_schema<Experiment>());
}

}  // namespace gnntrain
