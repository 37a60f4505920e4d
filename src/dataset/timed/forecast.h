// Makes examples and their labels of the rows that follow each time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "dataset/formats/numpy_labels.h"
#include "dataset/timed/forecast_config.h"
#include "table/time_span.h"

namespace gnntrain {

// The config and the data must outlive it.
class Forecast {
 public:
  // Throws ConfigError if a span does not go with times in `unit`.
  Forecast(const ForecastConfig& config, const TimedData& timed, TimeUnit unit);

  Time window() const { return window_; }

  bool is_eligible(NodeId owner, Time time) const;
  // All those that are eligible then, whatever follows.
  TimedExamples examples_at(Time time) const;
  // These owners, each at its time.
  TimedExamples examples_of(Array<NodeId> owners, Array<Time> times) const;

  // The examples of all three sides. A ranking's label is its number of items. Throws ConfigError or
  // DataError if the rows are too few for the windows. A model that is trained needs none to train on.
  TimedExamples make_examples(const DataUse& use, ClassLabels& labels, SplitIds& split) const;

  // The time of validation.
  Time held_out_from() const { return earlier_by(test_time(), window_); }

  // The distinct items of the owner's rows in the window that starts at `time`, ascending.
  void list_items(NodeId owner, Time time, std::vector<NodeId>& items) const;

 private:
  std::optional<double> label_of(NodeId owner, Time time) const;
  Time test_time() const;
  std::vector<Time> training_times(Time latest, bool may_be_none) const;
  Time span_of(const std::optional<std::string>& text, const char* key, Time otherwise) const;

  const ForecastConfig& config_;
  const TimedData& timed_;
  const Events& events_;
  TimeUnit unit_;
  Time window_;
  Time active_;  // 0 if there is no such limit.
};

}  // namespace gnntrain
