#include "dataset/timed/forecast_config.h"

#include <fmt/core.h>

#include <functional>

#include "config/section.h"
#include "table/table_config.h"
#include "table/time_span.h"

namespace gnntrain {

void ForecastConfig::describe(config::Section& section) {
  section
      .help(
          "Makes examples from the tables: at each time t, a node's label comes from its rows in [t, t + "
          "window), and the model sees what is before t.")
      .origin(origin);
  section.field("for", subject).help("The node type to predict for.");
  section.field("from", from)
      .help(
          "A timed node type with a foreign key to it, or a timed edge type. Of several foreign keys, name "
          "one by its edge type, TYPE_COLUMN.");
  section
      .choice("aggregate", aggregate,
              {{"none", Aggregate::none},
               {"any", Aggregate::any},
               {"count", Aggregate::count},
               {"sum", Aggregate::sum},
               {"mean", Aggregate::mean},
               {"min", Aggregate::min},
               {"max", Aggregate::max},
               {"distinct", Aggregate::distinct}})
      .help(
          "The label. `none` is 1 if the window has no row, and `any` is 1 if it has one. `distinct` ranks "
          "the nodes that the rows will name. An empty window has the count and the sum 0, and otherwise "
          "makes no example.");
  section.field("column", column)
      .help(
          "The column of numbers for `sum`, `mean`, `min` and `max`, whose gaps are passed over. For "
          "`distinct`, a foreign key; an edge type needs none.");
  section.entries("where", where)
      .help(
          "The conditions that a row must meet to count for a label or for `active`, as in a table's "
          "`where`. The model sees the other rows too.");
  const auto span = [&](const char* name, std::optional<std::string>& member) {
    return section.custom(name, member, kSpanSpelling, span_spelled, std::identity());
  };
  span("window", window).help("How far ahead the label looks.");
  span("every", every).default_text("the window").help("The step between the times of training.");
  span("active", active)
      .help(
          "Only nodes with a row in [t - active, t) are examples. Without it, those with any row before t "
          "are.");
  section.custom("test_at", test_at, kInstantSpelling, instant_spelled, std::identity())
      .default_text("that of the last window which the rows cover")
      .help(
          "The time of the test. Validation is one window earlier, and training starts one before that and "
          "goes back.");
}

void validate(const ForecastConfig& forecast) {
  const auto refuse_if = [&](bool is_wrong, const char* key, const char* cause, const char* fix) {
    if (is_wrong)
      throw ConfigError(forecast.origin.of(key), fmt::format("data.forecast.{} {}", key, cause), fix);
  };
  refuse_if(!forecast.subject, "for", "is not set", "name the node type to predict for");
  refuse_if(!forecast.from, "from", "is not set", "name the timed table whose rows make the label");
  refuse_if(!forecast.window, "window", "is not set", "say how far ahead the label looks, as in 30d");
  refuse_if(forecast.reads_numbers() && !forecast.column, "column", "is not set",
            "name the column of numbers to aggregate");
  refuse_if(!forecast.reads_numbers() && !forecast.ranks() && forecast.column, "column",
            "does not apply to none, any and count", "remove it, or choose another aggregate");
  validate_reading({.where = forecast.where, .origin = forecast.origin}, "data.forecast");
}

}  // namespace gnntrain
