#include "train/eval_config.h"

#include <algorithm>

#include "config/section.h"

namespace gnntrain {

void EvalConfig::describe(config::Section& section) {
  section
      .help(
          "How nodes are scored: for validation and testing, and by `gnntrain eval` and `gnntrain predict`.")
      .origin(origin);
  section.field("fanout", fanout)
      .at_least(1)
      .at_most(1e9)
      .none_is("all")
      .needs(config::Need::edges_read)
      .help(
          "With `all`, evaluation is exact. Otherwise neighbours are drawn as for sampler.fanout, the same "
          "ones "
          "every time, in batches of train.batch_size. That is for graphs whose hidden layers do not fit in "
          "memory.");
}

bool EvalConfig::is_exact() const { return std::ranges::none_of(fanout, &Fanout::has_value); }

void validate(const EvalConfig& eval, std::size_t layers) {
  check_fanout(eval.fanout, layers, "eval.fanout", eval.origin);
}

}  // namespace gnntrain
