#include "io/input_log.h"

#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <system_error>
#include <thread>

#include "base/error.h"
#include "io/table_files.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::uint64_t kUnreadable = 0;

InputLog* current = nullptr;
thread_local bool is_stamping = false;  // `table_files` notes its own inputs.

std::uint64_t file_state(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return kUnreadable;
  const std::array<std::int64_t, 6> facts = {status.st_size,        static_cast<std::int64_t>(status.st_ino),
                                             status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                             status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  return XXH3_64bits(facts.data(), sizeof facts);
}

std::uint64_t hash_of(const std::vector<fs::path>& paths) {
  std::uint64_t hash = 1;
  for (const fs::path& path : paths) hash = XXH3_64bits_withSeed(path.c_str(), path.native().size(), hash);
  return hash;
}

std::uint64_t folder_state(const fs::path& folder) {
  std::vector<fs::path> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().native().starts_with('.')) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return error ? kUnreadable : hash_of(names);
}

std::uint64_t table_state(const fs::path& path) {
  std::uint64_t state = kUnreadable;
  is_stamping = true;
  try {
    state = hash_of(table_files(std::span(&path, 1)));
  } catch (const std::runtime_error&) {
    state = kUnreadable;
  }
  is_stamping = false;
  return state;
}

std::uint64_t state_of(InputKind kind, const fs::path& path) {
  if (std::error_code ignored; kind == InputKind::journal && fs::file_size(path, ignored) == 0)
    return kUnreadable;
  if (kind == InputKind::file || kind == InputKind::journal) return file_state(path);
  return kind == InputKind::folder ? folder_state(path) : table_state(path);
}

// The kernel's clock for files ticks at least every 10 ms, and some file systems keep whole seconds.
void wait_for_next_tick(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return;
  const std::chrono::nanoseconds tick = status.st_ctim.tv_nsec == 0 ? 1011ms : 11ms;
  const auto changed = 1s * status.st_ctim.tv_sec + 1ns * status.st_ctim.tv_nsec;
  const auto age = std::chrono::system_clock::now().time_since_epoch() - changed;
  if (age >= 0s && age < tick) std::this_thread::sleep_for(tick - age);
}

}  // namespace

InputStamp InputStamp::of(InputKind kind, const fs::path& path) {
  if (kind == InputKind::file) wait_for_next_tick(path);
  return {kind, path.string(), state_of(kind, path)};
}

bool InputStamp::is_current() const { return state_of(kind, path) == state; }

DataError changed_file_error(const fs::path& path) {
  return {{path.string()},
          "this file has changed while gnntrain was reading it",
          "run again once it is completely written, and leave it alone until the run has ended"};
}

InputLog::InputLog() {
  require(current == nullptr, "two input logs are alive");
  current = this;
}

InputLog::~InputLog() { current = nullptr; }

void InputLog::note(InputKind kind, const fs::path& path) {
  if (current == nullptr || is_stamping) return;
  const std::pair key(kind, fs::absolute(path.empty() ? "." : path).string());
  const auto holds_it = [&](const std::string& folder) { return key.second.starts_with(folder); };
  const std::lock_guard lock(current->mutex_);
  if (kind == InputKind::file) current->files_.insert(key.second);
  if (current->states_.contains(key) || std::ranges::any_of(current->ignored_, holds_it)) return;
  current->states_[key] = InputStamp::of(kind, key.second).state;
}

bool InputLog::has_read(const fs::path& file) {
  if (current == nullptr) return false;
  const std::lock_guard lock(current->mutex_);
  return current->files_.contains(fs::absolute(file).string());
}

void InputLog::ignore(const fs::path& folder) {
  if (current == nullptr) return;
  const std::lock_guard lock(current->mutex_);
  current->ignored_.push_back((fs::absolute(folder) / "").string());
}

std::vector<InputStamp> InputLog::stamps() const {
  std::vector<InputStamp> stamps;
  stamps.reserve(states_.size());
  for (const auto& [key, state] : states_) stamps.push_back({key.first, key.second, state});
  return stamps;
}

}  // namespace gnntrain
