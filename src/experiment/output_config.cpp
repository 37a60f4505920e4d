#include "experiment/output_config.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "config/section.h"

namespace gnntrain {
namespace {

// That of a score such as test.accuracy, baselines.naive.val.auc or intervals.test.auc.low. A comparison,
// which goes by the run's own, counts as the loss.
std::optional<Metric> metric_of(std::string_view score) {
  const auto take_start = [&](std::initializer_list<std::string_view> starts) {
    const auto found =
        std::ranges::find_if(starts, [&](std::string_view start) { return score.starts_with(start); });
    if (found != starts.end()) score.remove_prefix(found->size());
    return found != starts.end();
  };
  if (score == "drift.is_large") return Metric::loss;
  if (take_start({"comparisons."})) {
    const bool is_known = take_start({"naive.", "counting.", "recency.", "no_graph.", "against."}) &&
                          (score == "gain" || score == "low" || score == "high");
    return is_known ? std::optional<Metric>(Metric::loss) : std::nullopt;
  }
  if (take_start({"intervals.test."}))
    return score.ends_with(".low") || score.ends_with(".high")
               ? parse_metric(score.substr(0, score.rfind('.')))
               : std::nullopt;
  if (take_start({"train."}))
    return score == "loss" || score == "accuracy" ? parse_metric(score) : std::nullopt;
  take_start({"baselines.naive.", "baselines.counting.", "baselines.recency.", "baselines.no_graph.",
              "popularity.", "against."});
  return take_start({"val.", "test."}) ? parse_metric(score) : std::nullopt;
}

}  // namespace

std::optional<Bound> parse_bound(std::string_view text) {
  if (!text.starts_with('>') && !text.starts_with('<')) return std::nullopt;
  Bound bound = {.from_below = text[0] == '>', .inclusive = text.substr(1).starts_with('=')};
  text.remove_prefix(std::min(text.find_first_not_of(' ', bound.inclusive ? 2 : 1), text.size()));
  if (metric_of(text)) {
    bound.field = text;
    return bound;
  }
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bound.limit);
  const bool is_number =
      error == std::errc() && end == text.data() + text.size() && std::isfinite(bound.limit);
  return is_number ? std::optional(bound) : std::nullopt;
}

bool names_part(const std::pair<std::string, std::string>& requirement, std::string_view part) {
  return (requirement.first + requirement.second).find(part) != std::string::npos;
}

void OutputConfig::describe(config::Section& section) {
  section.help("Where results go.").origin(origin);
  section.field("dir", dir)
      .relative_to_working_directory()
      .default_text("runs/NAME, for a config NAME.yaml")
      .help("The run folder.");
  section
      .custom("checkpoint_every", checkpoint_every, "a time such as 30s, 10m or 2h, or a number of steps",
              parse_interval, print_interval)
      .none_is("never")
      .help("How often to save all that `--resume` needs. A signal or train.max_time saves it too.");
  section.entries("require", require)
      .help(
          "Bounds on the scores, such as `{test.accuracy: \">= 0.8\"}` or `{test.auc: \"> "
          "baselines.naive.test.auc\"}`. A run that misses one is saved as "
          "usual, and "
          "exits with status 5.");
  section.field("tensorboard", tensorboard)
      .help("Also write each number of metrics.jsonl to event files in the run folder, for TensorBoard.");
}

void validate(const OutputConfig& output, bool evaluates) {
  const Place place = output.origin.of("require");
  for (const auto& [score, bound] : output.require) {
    if (!metric_of(score)) {
      throw ConfigError(place, fmt::format("output.require names `{}`, which is no score", score),
                        fmt::format("use train.loss, train.accuracy, or val. or test. and one of {}; "
                                    "docs/results.md has the others",
                                    metric_names()));
    }
    if (!parse_bound(bound)) {
      throw ConfigError(place, fmt::format("output.require has `{}` for {}, which is no bound", bound, score),
                        "write >=, >, <= or < and a number or another score, in quotes: \">= 0.8\"");
    }
    if (!evaluates && !score.starts_with("train.")) {
      throw ConfigError(place, fmt::format("output.require names {}, but train.eval_every is never", score),
                        "set train.eval_every to end");
    }
  }
}

void validate(const OutputConfig& output, Problem problem, const std::vector<Metric>& measured) {
  for (const auto& [score, bound] : output.require) {
    const Metric metric = metric_of(score).value();
    if (!metric.is_of_decision())
      check_metric(metric, problem, "output.require", output.origin.of("require"));
    if (metric.cutoff == 0 || std::ranges::count(measured, metric.cutoff, &Metric::cutoff) > 0) continue;
    throw ConfigError(
        output.origin.of("require"), fmt::format("output.require names {}, which is not measured", score),
        metric.kind == Metric::map ? "set data.rows.group; map@12 and that of task.metric are then measured"
                                   : fmt::format("add {} to task.cutoffs", metric.cutoff));
  }
}

}  // namespace gnntrain
