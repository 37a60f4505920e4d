// `predict --ids`: reading the queries, and answering them in a file or line by line.
#pragma once

#include <string>

#include "task/prediction_file.h"
#include "task/queries.h"

namespace gnntrain {

// As the name of --ids or --out, standard input or output.
inline constexpr std::string_view kStandardStream = "-";

// Writes `options.path` for the ids in a table or a list, and returns what it holds. Throws DataError, with
// its line, for one that is unknown.
std::string predict_listed(const Responder& responder, const std::string& ids,
                           const PredictionOptions& options);

// Answers each query at once with a line of JSON, which for a bad one holds the error. Returns when they end,
// or when nobody reads the answers any more.
void answer_lines(const Responder& responder, const std::string& ids, PredictionOptions options);

}  // namespace gnntrain
