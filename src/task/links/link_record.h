// What a run remembers of the links that it was trained on.
#pragma once

#include "task/links/links.h"
#include "task/trained_on.h"

namespace gnntrain {

void add_training_links(const Dataset& dataset, const Links& links, TrainedOn& trained_on);

// Takes those that some weights were trained on out of validation and the test, with a warning.
void leave_out_links(Links& links, const Dataset& dataset, const TrainedOn& trained_on);

}  // namespace gnntrain
