// Reads back what a finished run wrote.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "experiment/output_config.h"
#include "task/metrics/intervals.h"

namespace gnntrain {

// The numbers of a result.json by dotted name, such as test.accuracy or intervals.test.auc.low; true is 1.
// Throws DataError.
std::map<std::string, double> read_result_numbers(const std::filesystem::path& path);
std::map<std::string, double> result_numbers(std::string_view json, const std::filesystem::path& path = {});

// For each epoch of a metrics.jsonl, the best value of validation up to it.
std::vector<double> read_best_so_far(const std::filesystem::path& metrics, Metric metric);

// Throws an Error with status 5 that names each requirement that the numbers miss. Its advice starts with
// `note`.
void check_requirements(const OutputConfig& output, const std::map<std::string, double>& numbers,
                        const std::string& note);

struct SavedLead {
  Metric metric;
  Gain gain;
};
// The comparison with the naive rule in a result.json, if it has one.
std::optional<SavedLead> read_lead_over_naive(const std::filesystem::path& path);

}  // namespace gnntrain
