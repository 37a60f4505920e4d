#include "dataset/timed/time_split.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "table/edge_columns.h"
#include "table/time_span.h"

namespace gnntrain {

namespace {

Time earliest_of(const std::vector<NodeId>& examples, std::span<const Time> times) {
  Time earliest = kNever;
  for (const NodeId example : examples) earliest = std::min(earliest, times[example]);
  return earliest;
}

TimeCuts cut_by_time(const DataRequest& data, std::span<const Time> times,
                     std::span<const std::int32_t> labels, TimeUnit unit, SplitIds& split) {
  std::vector<NodeId> labelled;
  std::vector<Time> own;
  for (NodeId example = 0; example < labels.size(); ++example) {
    if (labels[example] == kUnlabelled) continue;
    labelled.push_back(example);
    own.push_back(times[example]);
  }
  const TimeCuts cuts = find_time_cuts(own, data.split.value(), unit, data.origin);
  split = {};
  for (const NodeId example : labelled) {
    const Split side = cuts.side_of(times[example]);
    (side == Split::train ? split.train : side == Split::val ? split.val : split.test).push_back(example);
  }
  return cuts;
}

}  // namespace

TimeCuts find_time_cuts(std::span<Time> times, const SplitConfig& split, TimeUnit unit,
                        const config::Origin& data) {
  if (split.val_from && split.test_from) {
    const TimeCuts cuts = {
        instant_in(unit, *split.val_from, "data.split.val_from", data.of("split.val_from")),
        instant_in(unit, *split.test_from, "data.split.test_from", data.of("split.test_from"))};
    if (cuts.val <= cuts.test) return cuts;
    throw ConfigError(data.of("split.val_from"), "data.split.val_from is later than data.split.test_from",
                      "exchange them");
  }
  const auto cut = [&](double share) {
    const auto place =
        times.begin() +
        std::min<std::ptrdiff_t>(std::llround(share * static_cast<double>(times.size())), std::ssize(times));
    std::ranges::nth_element(times, place);
    return place == times.end() ? kNever : *place;
  };
  return {cut(split.train), cut(split.train + split.val)};
}

Time split_in_time(const DataRequest& data, std::span<const Time> times, std::span<const std::int32_t> labels,
                   Time window, TimeUnit unit, SplitIds& split) {
  const bool is_own = !data.split || data.split->index;
  if (data.use.trains_on_all) {
    if (!is_own) cut_by_time(data, times, labels, unit, split);
    split.move_all_to_training();
    Time latest = kAlways;
    for (const NodeId example : split.train) latest = std::max(latest, times[example]);
    return later_by(latest, 1);
  }
  if (!is_own && data.split->by == SplitBy::random) {
    spdlog::warn(
        "the examples have times, but are split at random: training then sees what comes after held-out "
        "examples, and their scores flatter; set data.split.by to time");
    split = {};
    return kNever;
  }
  TimeCuts cuts = {earliest_of(split.val, times), earliest_of(split.test, times)};
  if (!is_own) cuts = cut_by_time(data, times, labels, unit, split);
  cuts.val = std::min(cuts.val, cuts.test);
  const auto reaches = [&](Time cut, Time span) {
    return [&times, cut, span](NodeId example) { return later_by(times[example], span) > cut; };
  };
  if (std::ranges::any_of(split.train, reaches(cuts.val, 0))) {
    spdlog::warn(
        "the data's own split has training examples that are later than held-out ones, so the scores may "
        "flatter; set data.split to {by: time}");
    return kNever;
  }
  std::size_t dropped = std::erase_if(split.train, reaches(cuts.val, window));
  if (std::ranges::none_of(split.val, reaches(cuts.test, 0)))
    dropped += std::erase_if(split.val, reaches(cuts.test, window));
  if (dropped > 0)
    spdlog::info("{} examples are left out, as their windows reach into the next part of the split", dropped);
  if (split.train.empty() && data.use.saved == nullptr) {
    throw DataError(
        fmt::format("the training split is empty: no label is known before {}", time_text(cuts.val, unit)),
        "examples of one time stay together, so start validation later with data.split, or give finer times");
  }
  return cuts.val;
}

}  // namespace gnntrain
