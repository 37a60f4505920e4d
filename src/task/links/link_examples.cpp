#include "task/links/link_examples.h"

#include <algorithm>
#include <numeric>

#include "base/nth_absent.h"
#include "base/parallel.h"
#include "base/random.h"

namespace gnntrain {
namespace {

constexpr std::size_t kDrawsInTask = 8192;

// The targets that a source is not linked to. Drawing one is a binary search, and never fails.
class Unlinked {
 public:
  Unlinked(const Links& links, const LinkedTargets& linked, NodeId source)
      : row_(linked.of(source)),
        source_(source),
        skips_source_(links.is_within_type() && !std::ranges::binary_search(row_, source)),
        size_(low_word(links.targets.count - row_.size() - (skips_source_ ? 1 : 0))) {}

  std::uint32_t size() const { return size_; }
  bool has(NodeId target) const {
    const std::size_t place = count_below(row_, target);
    return !(skips_source_ && target == source_) && (place == row_.size() || row_[place] != target);
  }

  // Replaces each number below `size` by that target.
  void look_up(std::span<NodeId> indices) const {
    if (skips_source_) {
      const auto own = source_ - low_word(count_below(row_, source_));
      for (NodeId& index : indices) index += index >= own ? 1 : 0;
    }
    to_nth_absent(row_, indices);
  }

 private:
  std::span<const NodeId> row_;
  NodeId source_;
  bool skips_source_;
  std::uint32_t size_;
};

// The random words of one link, one after another.
class Words {
 public:
  Words(RandomKey stream, std::uint32_t item, std::uint64_t other = 0)
      : stream_(stream), item_(item), other_(other) {}

  std::uint32_t next() {
    if (taken_ % 4 == 0) words_ = random_words(stream_, item_, taken_ / 4, other_);
    return words_[taken_++ % 4];
  }

 private:
  RandomKey stream_;
  std::uint32_t item_;
  std::uint64_t other_;
  std::uint32_t taken_ = 0;
  RandomWords words_ = {};
};

void resize(LinkExamples& examples, std::size_t count, std::size_t negatives, bool has_times) {
  examples.width = 1 + negatives;
  examples.sources.resize(count);
  examples.targets.resize(count * examples.width);
  examples.times.resize(has_times ? count : 0);
}

Link oriented(const Links& links, Link link, std::uint32_t word) {
  return links.undirected && word % 2 == 1 ? Link{link.target, link.source} : link;
}

// Turns a held-out link as its ids say, and returns the rest of its random words.
Words orient_held_out(const Links& links, Link& link, RandomKey stream) {
  if (links.is_benchmark()) return {stream, 0};
  const std::span<const std::uint64_t> sources = links.sources_by_id.hashes;
  if (links.undirected && sources[link.source] > sources[link.target]) std::swap(link.source, link.target);
  Words words(stream, low_word(sources[link.source]), links.targets_by_id.hashes[link.target]);
  link = oriented(links, link, words.next());
  return words;
}

void set_link(LinkExamples& examples, std::size_t index, Link link, const LinkList& list,
              std::size_t number) {
  examples.sources[index] = link.source;
  std::ranges::fill(examples.targets_of(index), link.target);
  if (!examples.times.empty()) examples.times[index] = list.times[number];
}

// These two return how many of the negatives they have found.
std::size_t draw_by_degree(const Links& links, const Unlinked& unlinked, Words& words,
                           std::span<NodeId> negatives) {
  constexpr std::size_t kTries = 32;
  std::size_t found = 0;
  for (std::size_t tries = 0; found < negatives.size() && tries < kTries * negatives.size(); ++tries) {
    const Link link = links.train.pairs[below(words.next(), low_word(links.train.size()))];
    const NodeId target = oriented(links, link, words.next()).target;
    if (unlinked.has(target)) negatives[found++] = target;
  }
  return found;
}

// From a group of neighbouring links, so that a share of the batch needs few nodes from beyond itself.
std::size_t draw_from_batch(const LinkExamples& examples, std::size_t index, const Unlinked& unlinked,
                            Words& words, std::span<NodeId> negatives) {
  constexpr std::size_t kLeastGroup = 128;
  const std::size_t groups =
      std::max<std::size_t>(examples.size() / std::max(kLeastGroup, 2 * negatives.size()), 1);
  const std::size_t group = index * groups / examples.size();
  const std::size_t first = divide_up(group * examples.size(), groups);
  const std::size_t size = divide_up((group + 1) * examples.size(), groups) - first;
  const std::size_t start = below(words.next(), low_word(size));
  std::size_t found = 0;
  for (std::size_t at = 0; at < size && found < negatives.size(); ++at) {
    const NodeId target = examples.link(first + (start + at) % size).target;
    if (unlinked.has(target)) negatives[found++] = target;
  }
  return found;
}

std::vector<NodeId> list_negatives(const Links& links, const Unlinked& unlinked) {
  std::vector<NodeId> listed(unlinked.size());
  std::iota(listed.begin(), listed.end(), 0);
  unlinked.look_up(listed);
  std::erase_if(listed, [&](NodeId target) { return links.new_targets.has(target); });
  return listed;
}

// The same ids in whatever order the nodes were read. Trying all targets until one is unlinked costs more the
// fewer those are, and listing them costs less, so the cheaper way is taken.
void draw_by_id(const Links& links, const Unlinked& unlinked, Words& words, std::span<NodeId> negatives) {
  constexpr std::uint64_t kUsualNegatives = 100;
  const NodesById& targets = links.targets_by_id;
  const std::uint32_t all = low_word(targets.order.size());
  const std::uint64_t least =
      unlinked.size() - std::min<std::size_t>(unlinked.size(), links.new_targets.size());
  if (least * least >= kUsualNegatives * all) {
    for (std::size_t found = 0; found < negatives.size();) {
      const NodeId target = targets.order[below(words.next(), all)];
      if (unlinked.has(target) && !links.new_targets.has(target)) negatives[found++] = target;
    }
    return;
  }
  std::vector<NodeId> listed = list_negatives(links, unlinked);
  if (listed.empty()) return;
  std::ranges::sort(listed, {}, [&](NodeId target) { return targets.hashes[target]; });
  for (NodeId& negative : negatives) negative = listed[below(words.next(), low_word(listed.size()))];
}

}  // namespace

void LinkExamples::keep(Share share) {
  const auto cut = [&](auto& values, std::size_t each) {
    values.resize(share.end() * each);
    values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(share.first * each));
  };
  cut(sources, 1);
  cut(targets, width);
  if (!times.empty()) cut(times, 1);
}

std::size_t count_unlinked(const Links& links, const LinkedTargets& linked, NodeId source) {
  return Unlinked(links, linked, source).size();
}

bool has_negatives(const Links& links, const LinkedTargets& linked, NodeId source) {
  const Unlinked unlinked(links, linked, source);
  return unlinked.size() > links.new_targets.size() || !list_negatives(links, unlinked).empty();
}

void draw_training_examples(const Links& links, const LinkSettings& settings, std::uint64_t seed,
                            std::uint64_t step, std::span<const std::uint32_t> numbers,
                            LinkExamples& examples, const Ranks& ranks) {
  resize(examples, numbers.size(), settings.negatives, links.has_times());
  const RandomKey ends = random_stream(seed, Purpose::negatives, step, 1);
  for (std::uint32_t index = 0; index < numbers.size(); ++index) {
    set_link(examples, index,
             oriented(links, links.train.pairs[numbers[index]], random_words(ends, index)[0]), links.train,
             numbers[index]);
  }
  const RandomKey stream = random_stream(seed, Purpose::negatives, step);
  const Share own = ranks.share(examples.size());
  parallel_ranges(own.count, divide_up(kDrawsInTask, examples.width),
                  [&](std::size_t begin, std::size_t end) {
                    for (std::size_t index = own.first + begin; index < own.first + end; ++index) {
                      const Unlinked unlinked(links, links.trained, examples.sources[index]);
                      if (unlinked.size() == 0) continue;
                      Words words(stream, low_word(index));
                      const std::span<NodeId> negatives = examples.targets_of(index).subspan(1);
                      std::size_t found = 0;
                      if (settings.negative_sampling == NegativeSampling::degree)
                        found = draw_by_degree(links, unlinked, words, negatives);
                      if (settings.negative_sampling == NegativeSampling::batch)
                        found = draw_from_batch(examples, index, unlinked, words, negatives);
                      for (NodeId& negative : negatives.subspan(found))
                        negative = below(words.next(), unlinked.size());
                      unlinked.look_up(negatives.subspan(found));
                    }
                  });
}

Link scored_link(const Links& links, Link link, std::uint64_t seed) {
  orient_held_out(links, link, random_stream(seed, Purpose::evaluation));
  return link;
}

void draw_held_out_examples(const Links& links, const LinkSettings& settings, std::uint64_t seed,
                            const LinkedTargets& linked, const LinkList& list, std::size_t first,
                            std::size_t count, LinkExamples& examples) {
  const std::size_t stored = list.negatives.size() / list.size();
  resize(examples, std::min(count, list.size() - first),
         links.is_benchmark() ? stored : settings.eval_negatives, links.has_times());
  const RandomKey stream = random_stream(seed, Purpose::evaluation);
  parallel_ranges(
      examples.size(), divide_up(kDrawsInTask, examples.width), [&](std::size_t begin, std::size_t end) {
        for (std::size_t index = begin; index < end; ++index) {
          Link link = list.pairs[first + index];
          Words words = orient_held_out(links, link, stream);
          set_link(examples, index, link, list, first + index);
          const std::span<NodeId> negatives = examples.targets_of(index).subspan(1);
          if (links.is_benchmark()) {
            std::copy_n(list.negatives.data() + (first + index) * stored, stored, negatives.begin());
          } else {
            draw_by_id(links, Unlinked(links, linked, link.source), words, negatives);
          }
        }
      });
  examples.is_new.resize(links.new_targets.size() > 0 ? examples.size() : 0);
  for (std::size_t index = 0; index < examples.is_new.size(); ++index)
    examples.is_new[index] = links.new_targets.has(examples.link(index).target);
}

}  // namespace gnntrain
