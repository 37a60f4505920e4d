// The file is safetensors. Weights are under their PyG names behind a prefix, each number is a tensor of one
// value, and `checksum` covers every other tensor's name, shape and bytes. An undefined score is NaN.
// `stints` has a row for each: its first step, and its ranks.
#include "train/checkpoint.h"

#include <spdlog/spdlog.h>

#include <bit>
#include <cmath>
#include <set>

namespace gnntrain {
namespace {

constexpr std::uint64_t kCheckpointFormat = 1;

std::string validation_name(Metric metric) { return fmt::format("best.val.{}", name_of(metric)); }

// Calls `visit(name, member)` for each number, and `visit_group(prefix, tensors)` for each set of weights.
template <class Saved, class Visit, class VisitGroup>
void walk(Saved& saved, const Visit& visit, const VisitGroup& visit_group) {
  auto& position = saved.position;
  visit("steps", position.steps);
  visit("epochs", position.epochs);
  visit("evaluations_since_best", position.evaluations_since_best);
  visit("epoch.loss", saved.loss.loss);
  visit("epoch.rows", saved.loss.rows);
  visit("epoch.correct", saved.loss.correct);
  visit("best.epoch", position.best.epoch);
  visit("best.steps", position.best.steps);
  visit("best.train.loss", position.best.train.loss);
  if (auto& accuracy = position.best.train.accuracy) visit("best.train.accuracy", *accuracy);
  if (auto& val = position.best.val) {
    visit("best.val.loss", val->loss);
    for (auto& score : val->metrics) visit(validation_name(score.metric), score.value);
  }
  for (auto& [part, hash] : saved.data) visit("data." + part, hash);
  visit_group("weights/", saved.weights);
  visit_group("best_weights/", saved.best_weights);
  visit_group("first_moments/", saved.first_moments);
  visit_group("second_moments/", saved.second_moments);
}

Tensor tensor_of(double value) { return {{1}, std::vector{value}}; }
Tensor tensor_of(std::optional<double> value) { return tensor_of(value.value_or(std::nan(""))); }
Tensor tensor_of(std::uint64_t value) { return {{1}, std::vector{std::bit_cast<std::int64_t>(value)}}; }

template <class Number>
Number number_in(const Tensors& tensors, const std::string& name) {
  using Stored = std::conditional_t<std::is_same_v<Number, double>, double, std::int64_t>;
  const auto found = tensors.find(name);
  const auto* values =
      found == tensors.end() ? nullptr : std::get_if<std::vector<Stored>>(&found->second.values);
  if (values == nullptr || values->size() != 1) throw DataError(fmt::format("it has no `{}`", name), "");
  return std::bit_cast<Number>(values->front());
}

template <>
std::optional<double> number_in(const Tensors& tensors, const std::string& name) {
  const auto value = number_in<double>(tensors, name);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

Tensor tensor_of(const std::vector<Stint>& stints) {
  std::vector<std::int64_t> values;
  for (const auto& [first_step, ranks] : stints)
    values.insert(values.end(), {static_cast<std::int64_t>(first_step), static_cast<std::int64_t>(ranks)});
  return {{stints.size(), 2}, std::move(values)};
}

std::vector<Stint> stints_in(const Tensors& tensors, std::uint64_t steps, const std::filesystem::path& path) {
  const auto found = tensors.find("stints");
  if (found == tensors.end()) return {};
  const auto* values = std::get_if<std::vector<std::int64_t>>(&found->second.values);
  std::vector<Stint> stints;
  bool is_valid = values != nullptr && values->size() % 2 == 0;
  for (std::size_t at = 0; is_valid && at < values->size(); at += 2) {
    const Stint stint = {static_cast<std::uint64_t>((*values)[at]),
                         static_cast<std::uint64_t>((*values)[at + 1])};
    is_valid = stint.ranks > 0 && stint.ranks <= INT32_MAX && stint.first_step <= steps &&
               (stints.empty() ? stint.first_step == 0 : stint.first_step >= stints.back().first_step);
    stints.push_back(stint);
  }
  if (is_valid) return stints;
  throw DataError({path.string()}, "the checkpoint's `stints` do not fit its steps",
                  "restore it from a copy, or start again with --overwrite");
}

// With room for the scores that the tensors hold, in the order in which they are reported.
EpochRecord empty_record(const Tensors& tensors) {
  EpochRecord record;
  if (tensors.contains("best.train.accuracy")) record.train.accuracy = 0;
  if (!tensors.contains("best.val.loss")) return record;
  const std::string prefix = "best.val.";
  std::set<Metric> metrics;
  for (const auto& [name, tensor] : tensors) {
    if (const auto metric =
            name.starts_with(prefix) ? parse_metric(name.substr(prefix.size())) : std::nullopt)
      metrics.insert(*metric);
  }
  Scores& val = record.val.emplace();
  for (const Metric metric : in_reported_order(metrics)) val.metrics.push_back({metric});
  return record;
}

struct Content {
  Tensors numbers;
  StreamedTensors floats;
};

std::uint64_t checksum_of(const Content& content) {
  std::set<std::string> names;
  for (const auto& [name, tensor] : content.numbers) names.insert(name);
  for (const auto& [name, tensor] : content.floats) names.insert(name);
  names.erase("checksum");
  std::uint64_t hash = 0;
  for (const std::string& name : names) {
    hash = hash_bytes(name, hash);
    if (const auto floats = content.floats.find(name); floats != content.floats.end()) {
      hash = hash_tensor(floats->second, hash_bytes(bytes_of(std::span(floats->second.shape)), hash));
      continue;
    }
    const Tensor& tensor = content.numbers.at(name);
    hash = hash_bytes(bytes_of(std::span(tensor.shape)), hash);
    std::visit([&](const auto& values) { hash = hash_bytes(bytes_of(std::span(values)), hash); },
               tensor.values);
  }
  return hash;
}

// Throws DataError if the file is damaged.
Content read_whole(const std::filesystem::path& path) {
  Content content;
  content.numbers = read_safetensors(path, &content.floats);
  if (number_in<std::uint64_t>(content.numbers, "checksum") != checksum_of(content) && !kIgnoresChecksums) {
    throw DataError("its checksum does not match", "");
  }
  return content;
}

Checkpoint decode(const Content& content, const std::filesystem::path& path) {
  const Tensors& tensors = content.numbers;
  if (const auto format = number_in<std::uint64_t>(tensors, "format"); format > kCheckpointFormat) {
    throw DataError({path.string()},
                    fmt::format("the checkpoint has format {}, and this release reads up to {}", format,
                                kCheckpointFormat),
                    "resume with the release that wrote it, or a later one");
  }
  Checkpoint checkpoint = {.data = {{"edges", 0}, {"features", 0}, {"labels", 0}, {"split", 0}}};
  if (tensors.contains("data.rows")) checkpoint.data["rows"] = 0;
  checkpoint.position.best = empty_record(tensors);
  walk(
      checkpoint,
      [&]<class Number>(const std::string& name, Number& member) {
        member = number_in<Number>(tensors, name);
      },
      [&](std::string_view prefix, StreamedTensors& group) {
        for (const auto& [name, tensor] : content.floats) {
          if (name.starts_with(prefix)) group[name.substr(prefix.size())] = tensor;
        }
      });
  checkpoint.position.stints = stints_in(tensors, checkpoint.position.steps, path);
  return checkpoint;
}

}  // namespace

void save_checkpoint(const Checkpoint& checkpoint, const RunFolder& folder) {
  Content content = {{{"format", tensor_of(kCheckpointFormat)}}};
  walk(
      checkpoint, [&](const std::string& name, auto value) { content.numbers[name] = tensor_of(value); },
      [&](const std::string& prefix, const StreamedTensors& group) {
        for (const auto& [name, tensor] : group) content.floats[prefix + name] = tensor;
      });
  if (!checkpoint.position.stints.empty()) content.numbers["stints"] = tensor_of(checkpoint.position.stints);
  const std::uint64_t checksum = checksum_of(content);
  content.numbers["checksum"] = tensor_of(checksum);
  const std::filesystem::path path = folder.checkpoint_path(checkpoint.file);
  make_folder(path.parent_path());
  write_safetensors(path, content.numbers, {}, content.floats);
}

std::optional<Checkpoint> load_checkpoint(const RunFolder& folder) {
  std::optional<Checkpoint> latest;
  bool damaged = false;
  for (std::size_t file = 0; file < RunFolder::kCheckpointFiles; ++file) {
    const std::filesystem::path path = folder.checkpoint_path(file);
    if (!std::filesystem::exists(path)) continue;
    Content content;
    try {
      content = read_whole(path);
    } catch (const DataError& error) {
      spdlog::warn("{} is damaged and is passed over: {}", path.string(), error.what());
      damaged = true;
      continue;
    }
    Checkpoint each = decode(content, path);
    each.file = file;
    if (!latest || each.position.steps > latest->position.steps) latest = std::move(each);
  }
  if (damaged && !latest) {
    throw DataError({folder.path().string()}, "the run has no checkpoint that is whole",
                    "restore one from a copy, or start again with --overwrite");
  }
  return latest;
}

}  // namespace gnntrain
