#include "report/html/trust.h"

namespace gnntrain::html {
namespace {

NamedGain read_gain(std::string name, const Field& field, const char* key) {
  return {std::move(name), field[key].number().value_or(0), field["low"].number(), field["high"].number()};
}

std::vector<NamedGain> read_falls(const Field& list) {
  std::vector<NamedGain> falls;
  for (const Field& item : list.items()) falls.push_back(read_gain(item["name"].text(), item, "fall"));
  return falls;
}

std::vector<Point> read_points(const Field& list, const char* x, const char* y) {
  std::vector<Point> points;
  for (const Field& item : list.items())
    points.push_back({item[x].amount().value_or(0), item[y].amount().value_or(0)});
  return points;
}

}  // namespace

Trust read_trust(const Field& result, const Field& diagnostics, const Field& explanation) {
  Trust trust = {.naive_rule = result["baselines"]["naive"]["name"].text(),
                 .threshold = result["decision"]["threshold"].number(),
                 .curve = read_points(diagnostics["precision_recall"], "recall", "precision"),
                 .calibration = read_points(diagnostics["calibration"]["bins"], "chance", "share"),
                 .calibration_error = diagnostics["calibration"]["error"].amount(),
                 .explained_metric = explanation["metric"].text(),
                 .columns = read_falls(explanation["columns"]),
                 .edge_types = read_falls(explanation["edge_types"])};
  for (const std::string& key : result["comparisons"].keys()) {
    const Field comparison = result["comparisons"][key.c_str()];
    trust.metric = comparison["metric"].text();
    trust.comparisons.push_back(read_gain(key, comparison, "gain"));
  }
  for (const Field& name : diagnostics["confusion"]["classes"].items()) trust.classes.push_back(name.text());
  for (const Field& row : diagnostics["confusion"]["counts"].items()) {
    std::vector<double>& counts = trust.confusion.emplace_back();
    for (const Field& count : row.items()) counts.push_back(count.amount().value_or(0));
    counts.resize(trust.classes.size());
  }
  trust.confusion.resize(trust.classes.size(), std::vector<double>(trust.classes.size()));
  for (const Field& period : diagnostics["periods"].items())
    trust.periods.push_back({period["from"].text(), period["side"].text(), period["examples"].amount(),
                             period["score"].number()});
  trust.metric_of_periods = diagnostics["metric_of_periods"].text();
  if (trust.metric_of_periods.empty()) trust.metric_of_periods = trust.metric;
  return trust;
}

}  // namespace gnntrain::html
