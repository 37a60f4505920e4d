#include "report/json_parts.h"
#include "report/reports.h"

namespace gnntrain {
namespace {

using gnntrain::json_of;

Json json_of(const TrainScores& scores) {
  Json json = {{"loss", scores.loss}};
  if (scores.accuracy) json["accuracy"] = *scores.accuracy;
  return json;
}

Json json_of(const std::optional<Scores>& scores) {
  if (!scores) return {};
  Json json = {{"loss", scores->loss}};
  for (const Score& score : scores->metrics) json[name_of(score.metric)] = json_of(score.value);
  return json;
}

void add_baselines(const Baselines& baselines, Json& json) {
  for (const auto& [pointer, fact] : baselines.protocol)
    json["protocol"][Json::json_pointer(pointer)] =
        std::visit([](const auto& value) { return Json(value); }, fact);
  for (const Baseline& rule : baselines.rules) {
    Json own;
    for (const auto& [name, scores] : {std::pair{"val", rule.val}, std::pair{"test", rule.test}}) {
      own[name] = json_of(scores);
      if (scores && std::isnan(scores->loss)) own[name].erase("loss");
    }
    if (!rule.pointer.empty()) json[Json::json_pointer(rule.pointer)] = own;
    if (rule.is_naive) (json["baselines"]["naive"] = {{"name", rule.name}}).update(own);
  }
}

// All but the model's own scores.
void add_assessment(const Assessment& assessment, Json& json) {
  for (const auto& [metric, range] : assessment.intervals)
    json["intervals"]["test"][name_of(metric)] = range ? Json{range->low, range->high} : Json();
  add_baselines(assessment.baselines, json);
  for (const ScoreComparison& each : assessment.comparisons) {
    Json& own =
        json["comparisons"][each.key] = {{"metric", name_of(assessment.metric)}, {"gain", each.gain.value}};
    add_range(each.gain.range, own);
    own["is_better"] = each.gain.is_sure();
  }
  if (const std::optional<Drift>& drift = assessment.drift)
    json["drift"] = {{"lead_then", drift->then ? Json(drift->then->value) : Json()},
                     {"lead_now", drift->now ? Json(drift->now->value) : Json()},
                     {"is_large", drift->is_known() ? Json(drift->is_large()) : Json()}};
  if (const Decision& decision = assessment.decision; !decision.is_plain())
    json["decision"] = {{"threshold", json_of(decision.threshold)}, {"calibrated", decision.is_calibrated()}};
}

}  // namespace

std::string metrics_line(const EpochRecord& record, double seconds) {
  return Json{{"epoch", record.epoch},
              {"steps", record.steps},
              {"seconds", seconds},
              {"lr", record.learning_rate},
              {"train", json_of(record.train)},
              {"val", json_of(record.val)},
              {"examples_per_second", static_cast<double>(record.usage.examples) / record.usage.wall},
              {"trainer", trainer_shares(record.usage)}}
      .dump();
}

std::string scores_json(const Assessment& assessment, const DataCounts& data,
                        const std::optional<Probe>& probe) {
  Json json = {{"format", kJsonFormat},
               {"data", {{"val", data.val}, {"test", data.test}}},
               {"val", json_of(assessment.val)},
               {"test", json_of(assessment.test)}};
  add_assessment(assessment, json);
  if (probe)
    json["probe"] = {
        {"penalty", probe->penalty}, {"val", json_of(probe->val)}, {"test", json_of(probe->test)}};
  return text_of(json);
}

std::string diagnostics_json(const Diagnostics& diagnostics) {
  Json json = {{"format", kJsonFormat}};
  if (!diagnostics.classes.empty())
    json["confusion"] = {{"classes", diagnostics.classes}, {"counts", diagnostics.confusion}};
  for (const auto& [recall, precision] : diagnostics.curve)
    json["precision_recall"].push_back({{"recall", recall}, {"precision", precision}});
  if (!diagnostics.calibration.empty())
    json["calibration"]["error"] = calibration_error(diagnostics.calibration);
  for (const auto& [count, chance, share] : diagnostics.calibration)
    json["calibration"]["bins"].push_back({{"count", count}, {"chance", chance}, {"share", share}});
  if (!diagnostics.periods.empty()) json["metric_of_periods"] = name_of(diagnostics.metric);
  for (const auto& [from, side, examples, score] : diagnostics.periods)
    json["periods"].push_back({{"from", from},
                               {"side", side == Split::val ? "val" : "test"},
                               {"examples", examples},
                               {"score", json_of(score)}});
  return text_of(json);
}

std::string result_json(const RunSummary& run) {
  const Outcome& outcome = run.outcome;
  const DataCounts& data = run.data;
  Json result = {
      {"format", kJsonFormat},
      {"status", "completed"},
      {"device", run.device},
      {"gpu", run.gpu ? Json{{"model", run.gpu->model}, {"cublas", run.gpu->cublas_version}} : Json()},
      {"ranks", std::max<std::size_t>(outcome.ranks.size(), 1)},
      {"seed", run.seed},
      {"parameters", outcome.parameters},
      {"data",
       {{"nodes", data.nodes},
        {"edges", data.edges},
        {"features", data.features},
        {"classes", data.classes ? Json(*data.classes) : Json()},
        {"train", data.train},
        {"val", data.val},
        {"test", data.test}}},
      {"epochs", outcome.epochs},
      {"steps", outcome.steps},
      {"best_epoch", outcome.best.epoch},
      {"metric", name_of(run.picked_by)},
      {"train", json_of(outcome.best.train)},
      {"val", json_of(run.assessment.val)},
      {"test", json_of(run.assessment.test)},
      {"evaluation", run.evaluation_is_exact ? "exact" : "sampled"},
      {"seconds",
       {{"load", run.load_seconds},
        {"train", run.train_seconds()},
        {"eval", outcome.eval_seconds},
        {"total", run.total_seconds}}},
      {"examples_per_second", json_of(outcome.examples_per_second())},
      {"batch", json_of(outcome.batch)},
      {"peak_memory_mb", run.peak_memory_mb()}};
  if (outcome.fell_behind) result["fell_behind"] = true;
  add_assessment(run.assessment, result);
  return text_of(result);
}

std::string refit_result_json(std::string_view held_out, const RunSummary& refit) {
  Json result = Json::parse(held_out);
  result["refit"] = {{"scores_are_of", "held-out"},
                     {"train", refit.data.train},
                     {"epochs", refit.outcome.epochs},
                     {"steps", refit.outcome.steps},
                     {"seconds", refit.load_seconds + refit.train_seconds()}};
  result["seconds"]["total"] = refit.total_seconds;
  result["peak_memory_mb"] = refit.peak_memory_mb();
  return result.dump(2) + '\n';
}

}  // namespace gnntrain
