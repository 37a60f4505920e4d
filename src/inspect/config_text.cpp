#include "inspect/config_text.h"

#include <algorithm>

namespace gnntrain {
namespace {

constexpr std::size_t kRemarkColumn = 44;
constexpr std::size_t kWidth = 100;

std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(
      line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

}  // namespace

void ConfigText::add(std::size_t depth, std::string_view line, std::string_view remark) {
  std::string whole = std::string(2 * depth, ' ').append(line);
  if (!remark.empty()) {
    whole.resize(std::max(whole.size() + 2, kRemarkColumn), ' ');
    whole += "# " + on_one_line(remark);
  }
  text_ += whole + '\n';
}

void ConfigText::comment(std::size_t depth, std::string_view sentence) {
  while (!sentence.empty()) {
    std::size_t end = sentence.size() <= kWidth ? sentence.npos : sentence.rfind(' ', kWidth);
    if (end == sentence.npos && sentence.size() > kWidth) end = sentence.find(' ');
    add(depth, "# " + on_one_line(sentence.substr(0, end)));
    sentence.remove_prefix(end == sentence.npos ? sentence.size() : end + 1);
  }
}

void ConfigText::rename(std::filesystem::path folder, std::filesystem::path archive) {
  folder_ = std::move(folder);
  archive_ = std::move(archive);
}

std::string ConfigText::path_of(const std::filesystem::path& file) const {
  return is_in_archive() ? archive_ / file.lexically_relative(folder_) : file;
}

void ConfigText::warn(std::size_t depth, const std::string& sentence) {
  comment(depth, renamed(sentence));
  warn(sentence);
}

std::string ConfigText::renamed(std::string sentence) const {
  const std::string& folder = folder_.native();
  for (std::size_t at = 0; is_in_archive() && (at = sentence.find(folder, at)) != sentence.npos;
       at += archive_.native().size())
    sentence.replace(at, folder.size(), archive_.native());
  return sentence;
}

}  // namespace gnntrain
