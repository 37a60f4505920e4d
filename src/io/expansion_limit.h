#pragma once

#include <filesystem>

namespace gnntrain {

// How far the content of one compressed file or archive may expand, through all its layers. Deflate reaches
// about 1,000 times, so only a bomb, or nothing but zeros in a stronger format, gets here.
class ExpansionLimit {
 public:
  static constexpr std::size_t kMostTimes = 2000;
  static constexpr std::size_t kAnyFileBytes = std::size_t{128} << 20;

  explicit ExpansionLimit(std::filesystem::path file);

  // Throws DataError if that is too many.
  void check(std::size_t bytes) const;

 private:
  std::filesystem::path file_;
  std::size_t stored_ = 0;
};

}  // namespace gnntrain
