#include "report/explanation_reports.h"

#include <fmt/core.h>

#include "base/number_text.h"
#include "io/cell_text.h"
#include "report/json_parts.h"
#include "report/reports.h"

namespace gnntrain {
namespace {

std::string worth_rows(const char* heading, const std::vector<InputWorth>& list) {
  if (list.empty()) return {};
  std::string text = fmt::format("\n{:>10}{:>10}{:>10}  {}\n", "fall", "low", "high", heading);
  for (const auto& [name, fall] : list) {
    const GainText shown = gain_text(fall);
    text += fmt::format("{:>10}{:>10}{:>10}  {}\n", shown.value, shown.low, shown.high, quote(name));
  }
  return text;
}

Json worth_json(const std::vector<InputWorth>& list) {
  Json json = Json::array();
  for (const auto& [name, fall] : list) {
    json.push_back({{"name", name}, {"fall", fall.value}});
    add_range(fall.range, json.back());
  }
  return json;
}

}  // namespace

std::string explanation_text(const RunExplanation& explanation) {
  const std::string start =
      fmt::format("Validation {} is {}. ", name_of(explanation.metric), figure_text(explanation.score));
  if (explanation.columns.empty() && explanation.edge_types.empty())
    return start + "The model reads no column and passes no message, so there is nothing to take away.\n";
  return start + "Each fall is how much worse it gets, with its 95% interval.\n" +
         worth_rows("when this column is shuffled", explanation.columns) +
         worth_rows("when this edge type is removed", explanation.edge_types) +
         "\nThe model is not trained again, so a column that another repeats may seem worth little.\n";
}

std::string explanation_text(const ExampleExplanation& explanation) {
  std::string text = fmt::format("For {}{}, the {} is {}.\n", quote(explanation.id),
                                 explanation.target ? " and " + quote(*explanation.target) : "",
                                 explanation.target          ? "score"
                                 : explanation.label.empty() ? "prediction"
                                                             : "chance of " + quote(explanation.label),
                                 figure_text(explanation.score));
  const auto add_heading = [&](const std::string& what) {
    text += fmt::format("\n{:>10}{:>10}  {}\n", "becomes", "change", what);
  };
  const auto add_row = [&](double without, const std::string& what) {
    text += fmt::format("{:>10}{:>10}  {}\n", figure_text(without),
                        (without > explanation.score ? "+" : "") + figure_text(without - explanation.score),
                        what);
  };
  if (!explanation.neighbors.empty())
    add_heading(
        fmt::format("without the edges to this one of {}", counted(explanation.all_neighbors, "neighbour")));
  for (const auto& [id, type, of, without] : explanation.neighbors)
    add_row(without,
            (type.empty() ? "" : type + ' ') + quote(id) + (of == explanation.id ? "" : ", of " + quote(of)));
  if (!explanation.columns.empty()) add_heading("with this column at its mean, or empty");
  for (const auto& [name, is_of_neighbors, without] : explanation.columns)
    add_row(without, quote(name) + (is_of_neighbors ? ", of the neighbours" : ""));
  return text;
}

std::string explanation_json(const RunExplanation& explanation) {
  return text_of({{"format", kJsonFormat},
                  {"metric", name_of(explanation.metric)},
                  {"val", explanation.score},
                  {"columns", worth_json(explanation.columns)},
                  {"edge_types", worth_json(explanation.edge_types)}});
}

std::string explanation_json(const ExampleExplanation& explanation) {
  Json json = {{"format", kJsonFormat},
               {"id", explanation.id},
               {"class", explanation.label.empty() ? Json() : Json(explanation.label)},
               {"score", explanation.score},
               {"all_neighbors", explanation.all_neighbors},
               {"neighbors", Json::array()},
               {"columns", Json::array()}};
  if (explanation.target) json["target"] = *explanation.target;
  const auto add = [&](const char* list, Json item, double without) {
    item["score_without"] = without;
    item["change"] = without - explanation.score;
    json[list].push_back(std::move(item));
  };
  for (const auto& [id, type, of, without] : explanation.neighbors)
    add("neighbors", {{"id", id}, {"type", type.empty() ? Json() : Json(type)}, {"of", of}}, without);
  for (const auto& [name, is_of_neighbors, without] : explanation.columns)
    add("columns", {{"name", name}, {"of", is_of_neighbors ? "neighbors" : "example"}}, without);
  return text_of(json);
}

}  // namespace gnntrain
