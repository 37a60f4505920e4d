// Finds out what some work depends on, by noting each input as it is looked at.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"

namespace gnntrain {

enum class InputKind : std::uint8_t {
  file,     // Its size, times and inode.
  journal,  // As a file, but an empty one is as good as none.
  folder,   // The names in it, but for hidden ones.
  table     // The files that `table_files` gives for it.
};

struct InputStamp {
  InputKind kind = InputKind::file;
  std::string path;  // Absolute.
  std::uint64_t state = 0;

  // Waits out the tick of the file system's clock in which a file was last changed, so that any later change
  // shows.
  static InputStamp of(InputKind kind, const std::filesystem::path& path);
  bool is_current() const;
};

DataError changed_file_error(const std::filesystem::path& path);

// Only one may be alive at a time. Without one, the static members do nothing. Any thread may call them.
class InputLog {
 public:
  InputLog();
  ~InputLog();
  InputLog(const InputLog&) = delete;
  InputLog& operator=(const InputLog&) = delete;

  // Call it before reading.
  static void note(InputKind kind, const std::filesystem::path& path);

  // What lies in this folder from now on is made by the work itself.
  static void ignore(const std::filesystem::path& folder);

  // Whether it has been noted, in an ignored folder or not.
  static bool has_read(const std::filesystem::path& file);

  std::vector<InputStamp> stamps() const;

 private:
  std::mutex mutex_;
  std::map<std::pair<InputKind, std::string>, std::uint64_t> states_;
  std::vector<std::string> ignored_;
  std::set<std::string> files_;
};

}  // namespace gnntrain
