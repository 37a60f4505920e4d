#include "run/run_record.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include "experiment/memory_limit.h"
#include "io/file.h"
#include "io/safetensors.h"
#include "run/run_folder.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;
constexpr std::string_view kRowsPrefix = "rows/";

std::string hex(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

std::uint64_t from_hex(const std::string& text) { return std::stoull(text, nullptr, 16); }

std::uint64_t checksum_of(const TrainedOn& trained_on) {
  std::uint64_t hash = hash_bytes(bytes_of<std::int64_t>(trained_on.keys),
                                  hash_bytes(bytes_of<std::int64_t>(trained_on.hidden_edges)));
  for (const auto& [head, bits] : trained_on.rows)
    hash = hash_bytes(bytes_of<std::int64_t>(bits), hash + head);
  return hash;
}

void write_trained_on(const TrainedOn& trained_on, const fs::path& path) {
  IntegerLists lists = {{"keys", trained_on.keys}, {"hidden_edges", {trained_on.hidden_edges, nullptr}}};
  for (const auto& [head, bits] : trained_on.rows)
    lists[std::string(kRowsPrefix) + hex(head)] = {bits, nullptr};
  write_integer_lists(path, lists);
}

TrainedOn read_trained_on(const fs::path& path) {
  TrainedOn trained_on;
  for (const auto& [name, list] : map_integer_lists(path)) {
    if (name == "keys")
      trained_on.keys = list;
    else if (name == "hidden_edges")
      trained_on.hidden_edges.assign(list.begin(), list.end());
    else
      trained_on.rows[from_hex(name.substr(kRowsPrefix.size()))].assign(list.begin(), list.end());
  }
  return trained_on;
}

}  // namespace

RunRecord make_record(const Experiment& experiment, const Task& task, Fingerprint data, RunRecord earlier) {
  RunRecord record = {std::move(data),
                      task.files(),
                      profile_of(task.dataset(), task.own_features()),
                      std::move(earlier.trained_on),
                      earlier.is_whole,
                      earlier.is_warm};
  record.trained_on.hidden_edges.clear();
  const auto spill = spill_large_tables(experiment.data, experiment.runtime, task.ranks());
  const PreferDisk on_disk(experiment.runtime.graph == GraphPlace::sharded);
  task.add_training_examples(record.trained_on);
  return record;
}

void save_record(const RunRecord& record, const fs::path& folder) {
  Json json = {{"format", kFormat}, {"files", record.files}, {"warm_start", record.is_warm}};
  for (const auto& [part, hash] : record.data) json["data"][part] = hex(hash);
  json["trained_on"] = {{"is_whole", record.is_whole},
                        {"key_columns", record.trained_on.key_columns},
                        {"chance", record.trained_on.chance},
                        {"checksum", hex(checksum_of(record.trained_on))}};
  json["feature_sizes"] = record.profile.sizes;
  json["reached"] = record.profile.reached;
  write_trained_on(record.trained_on, trained_on_path(folder));
  write_file(record_path(folder), json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
}

std::optional<RunRecord> read_record(const fs::path& folder) {
  const fs::path path = record_path(folder);
  if (!fs::exists(path)) return std::nullopt;
  const auto damaged = [](const fs::path& file, std::string_view why) {
    return DataError({file.string()}, fmt::format("this file is damaged: {}", why),
                     "restore it from a copy of the run folder, or train again");
  };
  try {
    const Json json = Json::parse(MappedFile(path).text());
    if (json.at("format") != kFormat)
      throw DataError({path.string()}, "this run was written by a later version of gnntrain",
                      "use that version");
    RunRecord record = {.trained_on = read_trained_on(trained_on_path(folder)),
                        .is_whole = json.at("trained_on").at("is_whole"),
                        .is_warm = json.value("warm_start", false)};
    for (const auto& part : json.at("data").items()) record.data[part.key()] = from_hex(part.value());
    json["trained_on"].at("key_columns").get_to(record.trained_on.key_columns);
    json["trained_on"].at("chance").get_to(record.trained_on.chance);
    json.at("files").get_to(record.files);
    json.at("feature_sizes").get_to(record.profile.sizes);
    json.at("reached").get_to(record.profile.reached);
    if (json["trained_on"].at("checksum") != hex(checksum_of(record.trained_on)))
      throw damaged(trained_on_path(folder), "its checksum does not match");
    return record;
  } catch (const Json::exception& error) {
    throw damaged(path, error.what());
  } catch (const std::logic_error&) {
    throw damaged(path, "a hash is no number");
  }
}

void warn_if_unchecked(const std::optional<RunRecord>& record, const fs::path& folder) {
  if (record && record->is_whole) return;
  spdlog::warn(
      "{}: this run has no record of the examples that {} trained on, so gnntrain cannot check that none of "
      "them "
      "is scored as held out; keep its seed and split, or train again",
      folder.string(), record ? "the weights of its warm start were" : "it was");
}

}  // namespace gnntrain
