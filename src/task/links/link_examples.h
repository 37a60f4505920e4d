#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dist/ranks.h"
#include "task/links/links.h"
#include "task/task_config.h"

namespace gnntrain {

// Some links, each with its negatives: other targets for the same source.
struct LinkExamples {
  std::size_t width = 0;  // The link's own target, and then the negatives.
  std::vector<NodeId> sources;
  std::vector<NodeId> targets;  // [link][width]
  std::vector<Time> times;      // Empty if the links have none.
  std::vector<bool> is_new;     // Whether each link's target is. Empty if none is.

  std::size_t size() const { return sources.size(); }
  std::span<NodeId> targets_of(std::size_t link) { return {&targets[link * width], width}; }
  Link link(std::size_t index) const { return {sources[index], targets[index * width]}; }
  // A source that is linked to every target has none, and its own target fills their places.
  bool has_negatives(std::size_t link) const { return targets[link * width + 1] != targets[link * width]; }
  void keep(Share share);
};

// How many targets are neither `linked` to `source` nor itself.
std::size_t count_unlinked(const Links& links, const LinkedTargets& linked, NodeId source);
// Whether any of those is not new, and so can be a negative of a held-out link.
bool has_negatives(const Links& links, const LinkedTargets& linked, NodeId source);

// The training links that have these `numbers`. The draws are keyed by the step and the place in the batch,
// and no held-out link has a say in them. Only this rank's share gets its negatives.
void draw_training_examples(const Links& links, const LinkSettings& settings, std::uint64_t seed,
                            std::uint64_t step, std::span<const std::uint32_t> numbers,
                            LinkExamples& examples, const Ranks& ranks = kOneRank);

// An undirected link, turned as it is when it is held out.
Link scored_link(const Links& links, Link link, std::uint64_t seed);

// At most `count` of the links of `list`, from `first` on. The draws are keyed by the ids of the link, and
// pass over the targets that are new, or `linked` to its source. A benchmark's links have the negatives that
// it lists.
void draw_held_out_examples(const Links& links, const LinkSettings& settings, std::uint64_t seed,
                            const LinkedTargets& linked, const LinkList& list, std::size_t first,
                            std::size_t count, LinkExamples& examples);

}  // namespace gnntrain
