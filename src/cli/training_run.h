// Takes a run from its start or its checkpoint to its result.
#pragma once

#include "cli/commands.h"
#include "experiment/experiment.h"

namespace gnntrain {

class RunFolder;
class Stopwatch;

// Collective. The held-out training, and then the baseline and the refit if they are asked for. `program` has
// run since the program began.
void train_to_result(const Experiment& experiment, const TrainOptions& options, const Ranks& ranks,
                     RunFolder& folder, const Stopwatch& program);

// A finished run stands only for the data that it was trained on. Of a refitted one, the held-out run says
// which.
void check_finished_run(Experiment& experiment, const Ranks& ranks, const RunFolder& folder);

bool evaluates(const Experiment& experiment);

}  // namespace gnntrain
