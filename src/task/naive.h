// Rules that predict a label without learning.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "task/label_scores.h"

namespace gnntrain {

// The commonest class or labels of training; or the mean and the median of `targets`, which are some of
// training's.
std::vector<NaiveRule> constant_rules(const Task& task, std::vector<float> targets);

// The label of an earlier example that the data set holds. `earlier` has one for each example, or kNoNode, in
// which case `otherwise` says what it always does.
NaiveRule earlier_label_rule(const Task& task, std::string name, std::vector<NodeId> earlier,
                             const NaiveRule& otherwise);

// The one that is the best on validation, or without that on the test. Of equals it is the first.
Baseline best_rule(std::vector<Baseline> rules, Metric metric);

}  // namespace gnntrain
