#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gnntrain {

// YAML with comments, a line at a time.
class ConfigText {
 public:
  // `depth` counts the sections around the line. A remark follows it as a comment.
  void add(std::size_t depth, std::string_view line, std::string_view remark = {});

  // Wrapped onto as many lines as it takes.
  void comment(std::size_t depth, std::string_view sentence);

  // A comment that the user is also to be warned of.
  void warn(std::size_t depth, const std::string& sentence);
  // The same without the comment, for a line that has a remark.
  void warn(const std::string& sentence) { warnings_.push_back(renamed(sentence)); }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // From now on, a path below `folder` is written as if it were below `archive`.
  void rename(std::filesystem::path folder, std::filesystem::path archive);
  std::string path_of(const std::filesystem::path& file) const;
  std::string renamed(std::string sentence) const;
  bool is_in_archive() const { return !archive_.empty(); }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::vector<std::string> warnings_;
  std::filesystem::path folder_;
  std::filesystem::path archive_;
};

}  // namespace gnntrain
