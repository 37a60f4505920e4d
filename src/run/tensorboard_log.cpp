#include "run/tensorboard_log.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "config/whole_number.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

// TensorBoard reads the files with `tfevents` in their names, in the order of those names.
std::string event_file_name(std::uint64_t microseconds) {
  return fmt::format("events.out.tfevents.{:010}.gnntrain.{:06}", microseconds / 1'000'000,
                     microseconds % 1'000'000);
}

// None if it is no `event_file_name`.
std::optional<std::uint64_t> time_in_name(const std::string& name) {
  if (name.size() != event_file_name(0).size()) return std::nullopt;
  const std::string digits = name.substr(event_file_name(0).find('0'), 10) + name.substr(name.size() - 6);
  const std::optional<std::uint64_t> time = whole_number(digits, 0);
  return time && event_file_name(*time) == name ? time : std::nullopt;
}

// It sorts after the others even if this host's clock is behind that of the host which wrote them.
fs::path next_event_file(const fs::path& folder) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  auto time = static_cast<std::uint64_t>(std::chrono::duration_cast<std::chrono::microseconds>(now).count());
  for (const fs::path& name : event_file_names(folder))
    time = std::max(time, time_in_name(name.string()).value() + 1);
  return folder / event_file_name(time);
}

}  // namespace

TensorBoardLog::TensorBoardLog(fs::path folder)
    : folder_(std::move(folder)), epochs_(keep_events_until(folder_, UINT64_MAX)) {}

void TensorBoardLog::add(std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view text = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(text.size() + 1, lines.size()));
    const auto line = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    // A power cut may have torn a line.
    if (!line.contains("epoch") || !line["epoch"].is_number_unsigned() || line["epoch"] <= epochs_) continue;
    epochs_ = line["epoch"];
    std::vector<TaggedScalar> scalars;
    const nlohmann::json leaves = line.flatten();
    for (const auto& leaf : leaves.items()) {
      if (leaf.value().is_number() && leaf.key() != "/epoch")
        scalars.push_back({leaf.key().substr(1), leaf.value().get<float>()});
    }
    if (!file_) file_.emplace(next_event_file(folder_), epochs_);
    file_->add(epochs_, scalars);
  }
}

std::vector<fs::path> event_file_names(const fs::path& folder) {
  std::vector<fs::path> names;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
    if (time_in_name(file.filename().string())) names.push_back(file.filename());
  }
  std::ranges::sort(names);
  return names;
}

std::uint64_t keep_events_until(const fs::path& folder, std::uint64_t epoch) {
  std::uint64_t last = 0;
  for (const fs::path& name : event_file_names(folder))
    last = std::max(last, cut_event_file(folder / name, epoch));
  return last;
}

}  // namespace gnntrain
