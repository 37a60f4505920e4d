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
  Array<std::int64_t> keys(links.train.size() * (keys_times ? 2 : 1));
  for (std::size_t at = 0; at < links.train.size(); ++at) {
    keys[at] = key_of(links.train.pairs[at].source, links.train.pairs[at].target);
    if (keys_times)
      keys[links.train.size() + at] = repeat_key(keys[at], links.train.times[at], dataset.time_unit);
  }
  trained_on.add_keys(std::move(keys));
}

// A held-out link may repeat a pair that trains on these data too.
void leave_out_links(Links& links, const Dataset& dataset, const TrainedOn& trained_on) {
  const EdgeKeys key_of(dataset, links.relation);
  const std::size_t held_out = links.val.size() + links.test.size();
  for (LinkList* list : {&links.val, &links.test}) {
    std::vector<std::size_t> unseen;
    for (std::size_t at = 0; at < list->size(); ++at) {
      std::int64_t key = key_of(list->pairs[at].source, list->pairs[at].target);
      const bool is_repeat = (links.repeats || links.is_benchmark()) && links.trained.has(list->pairs[at]);
      if (is_repeat) key = repeat_key(key, list->times.empty() ? kNever : list->times[at], dataset.time_unit);
      if (!trained_on.has(key)) unseen.push_back(at);
    }
    *list = list->select(unseen);
  }
  warn_of_left_out(held_out - links.val.size() - links.test.size(), held_out, "links");
}

}  // namespace gnntrain
