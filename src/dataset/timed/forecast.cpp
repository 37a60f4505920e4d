#include "dataset/timed/forecast.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "table/edge_columns.h"
#include "table/time_span.h"

namespace gnntrain {

namespace {

using Aggregate = ForecastConfig::Aggregate;

// Beyond these a mistaken unit is likelier than a wish.
constexpr std::size_t kMostForecastTimes = 10'000;
constexpr std::size_t kMostForecastExamples = 1'000'000'000;

}  // namespace

Forecast::Forecast(const ForecastConfig& config, const TimedData& timed, TimeUnit unit)
    : config_(config),
      timed_(timed),
      events_(timed.events),
      unit_(unit),
      window_(span_of(config.window, "window", 0)),
      active_(span_of(config.active, "active", 0)) {
  if (events_.times.empty())
    throw DataError(
        fmt::format("no row of {} names a node of {}", config.from.value(), config.subject.value()),
        "check data.forecast.from, and that the ids are spelled alike in both tables");
}

Time Forecast::span_of(const std::optional<std::string>& text, const char* key, Time otherwise) const {
  return text ? span_in(unit_, *text, fmt::format("data.forecast.{}", key), config_.origin.of(key))
              : otherwise;
}

bool Forecast::is_eligible(NodeId owner, Time time) const {
  if (timed_.time_of(events_.owner_type, owner) >= time) return false;
  const std::size_t end = events_.place_of(owner, time);
  if (active_ == 0) return end > events_.offsets[owner];
  for (std::size_t at = events_.place_of(owner, earlier_by(time, active_)); at < end; ++at) {
    if (events_.counts[at] != 0) return true;
  }
  return false;
}

void Forecast::list_items(NodeId owner, Time time, std::vector<NodeId>& items) const {
  items.clear();
  const std::size_t end = events_.place_of(owner, later_by(time, window_));
  for (std::size_t at = events_.place_of(owner, time); at < end; ++at) {
    if (events_.counts[at] != 0 && events_.items[at] != kNoNode) items.push_back(events_.items[at]);
  }
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

std::optional<double> Forecast::label_of(NodeId owner, Time time) const {
  if (config_.ranks()) {
    std::vector<NodeId> items;
    list_items(owner, time, items);
    return items.empty() ? std::nullopt : std::optional(static_cast<double>(items.size()));
  }
  double count = 0;
  double sum = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  const std::size_t end = events_.place_of(owner, later_by(time, window_));
  for (std::size_t at = events_.place_of(owner, time); at < end; ++at) {
    const double value = events_.numbers.empty() ? 0 : events_.numbers[at];
    if (events_.counts[at] == 0 || std::isnan(value)) continue;
    ++count;
    sum += value;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const Aggregate aggregate = config_.aggregate;
  if (config_.gives_classes()) return (count == 0) == (aggregate == Aggregate::none) ? 1 : 0;
  if (aggregate == Aggregate::count) return count;
  if (aggregate == Aggregate::sum) return sum;
  if (count == 0) return std::nullopt;
  return aggregate == Aggregate::mean ? sum / count : aggregate == Aggregate::min ? least : most;
}

Time Forecast::test_time() const {
  const Time latest = earlier_by(events_.end(), window_);
  if (!config_.test_at) return latest;
  const Place place = config_.origin.of("test_at");
  const Time time = instant_in(unit_, *config_.test_at, "data.forecast.test_at", place);
  if (time <= latest) return time;
  throw ConfigError(
      place,
      fmt::format("the test's window ends at {}, but the last row of {} is at {}",
                  time_text(later_by(time, window_), unit_), config_.from.value(),
                  time_text(events_.last, unit_)),
      fmt::format("set data.forecast.test_at to {} or earlier; `gnntrain predict --at` scores later times",
                  time_text(latest, unit_)));
}

std::vector<Time> Forecast::training_times(Time latest, bool may_be_none) const {
  const Time every = span_of(config_.every, "every", window_);
  const Time earliest = later_by(events_.first, active_ > 0 ? active_ : window_);
  if (latest < earliest && may_be_none) return {};
  if (latest < earliest) {
    throw DataError(
        config_.origin.of("window"),
        fmt::format("the rows of {} run from {} to {}, which leaves no time to train on before "
                    "validation at {}",
                    config_.from.value(), time_text(events_.first, unit_), time_text(events_.last, unit_),
                    time_text(std::max(held_out_from(), events_.first), unit_)),
        "it takes four windows, or three and `active`; shorten data.forecast.window or active");
  }
  const auto count = static_cast<std::size_t>((latest - earliest) / every) + 1;
  if (count > kMostForecastTimes || count * (events_.offsets.size() - 1) > kMostForecastExamples) {
    throw ConfigError(
        config_.origin.of(config_.every ? "every" : "window"),
        fmt::format("training would have {} times for {} nodes, and the most is {} times and {} "
                    "examples",
                    count, events_.offsets.size() - 1, kMostForecastTimes, kMostForecastExamples),
        "raise data.forecast.every, or leave out old rows with the table's `where`");
  }
  std::vector<Time> times(count);
  for (std::size_t at = 0; at < count; ++at) times[count - 1 - at] = latest - static_cast<Time>(at) * every;
  return times;
}

TimedExamples Forecast::examples_of(Array<NodeId> owners, Array<Time> times) const {
  TimedExamples examples = {.types = {events_.owner_type}, .times = std::move(times)};
  examples.nodes.emplace_back(std::move(owners));
  return examples;
}

TimedExamples Forecast::examples_at(Time time) const {
  Array<NodeId> nodes;
  Array<Time> times;
  for (NodeId owner = 0; owner + 1 < events_.offsets.size(); ++owner) {
    if (!is_eligible(owner, time)) continue;
    nodes.push_back(owner);
    times.push_back(time);
  }
  return examples_of(std::move(nodes), std::move(times));
}

TimedExamples Forecast::make_examples(const DataUse& use, ClassLabels& labels, SplitIds& split) const {
  const bool is_trained = use.saved != nullptr;
  Array<NodeId> nodes;
  Array<Time> times;
  Array<double> numbers;
  const auto add = [&](Time time, std::vector<NodeId>& side) {
    for (NodeId owner = 0; owner + 1 < events_.offsets.size(); ++owner) {
      const std::optional<double> label = is_eligible(owner, time) ? label_of(owner, time) : std::nullopt;
      if (!label) continue;
      side.push_back(static_cast<NodeId>(nodes.size()));
      nodes.push_back(owner);
      times.push_back(time);
      labels.labels.push_back(config_.gives_classes() && *label == 1 ? 1 : 0);
      if (!config_.gives_classes()) numbers.push_back(*label);
    }
  };
  const Time latest =
      use.trains_on_all ? earlier_by(events_.end(), window_) : earlier_by(held_out_from(), window_);
  for (const Time time : training_times(latest, is_trained)) add(time, split.train);
  if (!use.trains_on_all) {
    add(held_out_from(), split.val);
    add(test_time(), split.test);
  }
  if (split.train.empty() && !is_trained)
    throw DataError(config_.origin.of("window"), "no node is an example at any time of training",
                    "lengthen data.forecast.window or active, or loosen its `where`");
  labels.classes = config_.gives_classes() ? std::vector<std::string>{"0", "1"}
                                           : std::vector{config_.column.value_or("count")};
  labels.targets = {.kind = config_.gives_classes() ? LabelKind::one_class : LabelKind::number,
                    .numbers = std::move(numbers)};
  return examples_of(std::move(nodes), std::move(times));
}

}  // namespace gnntrain
