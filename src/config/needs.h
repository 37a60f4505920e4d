// What a key needs in order to have any effect. A key declares it with `KeyBuilder::needs`, and one check
// finds those that were set in vain.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"
#include "config/binding.h"

namespace gnntrain::config {

enum class Need {
  // The config alone settles these, and a key that lacks one is refused.
  links,
  regression,
  classification,
  ranking,
  times,
  whole_graphs,
  perceptron,
  wide_deep,
  sgd,
  ftrl,
  falling_rate,
  // One config may serve several models, data sets or devices, so a key that lacks one of these is named in a
  // warning.
  graph,
  nodes_or_links,
  edges_read,
  fanout,
  hidden_layer,
  hidden_width,
  activation,
  dropout,
  sage,
  rgcn,
  sums,
  loops,
  gin,
  attention,
  hidden_attention,
  output_attention,
  features,
  dense_features,
  words,
  tables,
  validation,
  recall,
  cache,
  resident_features,
};

// Completes the sentence "it applies to ... only".
std::string_view phrase_of(Need need);

struct IdleKey {
  std::string name;  // Dotted.
  Need need = Need::graph;
  Place place;
};

namespace erased {
std::vector<IdleKey> idle_keys(const Binding& root, const Binding& defaults, FunctionRef<bool(Need)> is_met);
}

// The keys that the user gave another value than their default, though their need is not met. A saved config
// spells out every default, and so has none.
template <Described Root>
std::vector<IdleKey> idle_keys(Root root, FunctionRef<bool(Need)> is_met) {
  Root defaults;
  return erased::idle_keys(bind_leaf(root), bind_leaf(defaults), is_met);
}

}  // namespace gnntrain::config
