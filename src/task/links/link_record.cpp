#include "task/links/link_record.h"

#include <xxhash.h>

#include <bit>
#include <vector>

#include "table/edge_columns.h"

namespace gnntrain {
namespace {

// That of one time at which a pair is joined, whatever unit the times are counted in.
std::int64_t repeat_key(std::int64_t pair, Time time, TimeUnit unit) {
  const double moment = static_cast<double>(time) / static_cast<double>(steps_in_one(unit));
  return std::bit_cast<std::int64_t>(
      XXH3_64bits_withSeed(&moment, sizeof moment, static_cast<std::uint64_t>(pair)));
}

}  // namespace

void add_training_links(const Dataset& dataset, const Links& links, TrainedOn& trained_on) {
  const EdgeKeys key_of(dataset, links.relation);
  const bool keys_times = links.repeats && !links.train.times.empty();
  const bool is_one_way = links.is_within_type() && !links.undirected;
  Array<std::int64_t> keys(links.train.size() * (keys_times ? 2 : 1));
  for (std::size_t at = 0; at < links.train.size(); ++at) {
    const auto [source, target] = links.train.pairs[at];
    keys[at] = is_one_way ? key_of.one_way(source, target) : key_of(source, target);
    if (keys_times)
      keys[links.train.size() + at] = repeat_key(keys[at], links.train.times[at], dataset.time_unit);
  }
  trained_on.add_keys(std::move(keys));
}

// A held-out link may repeat or answer one that trains on these data too. The weights may have been trained
// on the same edges with or without their direction.
void leave_out_links(Links& links, const Dataset& dataset, const TrainedOn& trained_on) {
  const EdgeKeys key_of(dataset, links.relation);
  const std::size_t held_out = links.val.size() + links.test.size();
  for (LinkList* list : {&links.val, &links.test}) {
    std::vector<std::size_t> unseen;
    for (std::size_t at = 0; at < list->size(); ++at) {
      const auto [source, target] = list->pairs[at];
      const bool is_repeat = (links.repeats || links.is_benchmark()) && links.trained.has({source, target});
      const Time time = list->times.empty() ? kNever : list->times[at];
      const auto is_recorded = [&](std::int64_t key) {
        return trained_on.has(is_repeat ? repeat_key(key, time, dataset.time_unit) : key);
      };
      bool is_seen = is_recorded(key_of(source, target));
      if (links.is_within_type()) {
        const bool is_answer = !links.undirected && links.trained.has({target, source});
        is_seen |= is_recorded(key_of.one_way(source, target)) ||
                   (!is_answer && is_recorded(key_of.one_way(target, source)));
      }
      if (!is_seen) unseen.push_back(at);
    }
    *list = list->select(unseen);
  }
  warn_of_left_out(held_out - links.val.size() - links.test.size(), held_out, "links");
}

}  // namespace gnntrain
