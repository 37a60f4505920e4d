// The Markdown of the manual, as far as its tests need it.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "support/paths.h"

namespace gnntrain::testing {

struct CodeBlock {
  std::string language;
  std::string text;

  // A config whose first line is `# NAME.yaml` is a file that the reader is to save.
  std::string file_name() const {
    const std::string first = text.substr(0, text.find('\n'));
    const bool is_named = first.starts_with("# ") && first.ends_with(".yaml") && first.rfind(' ') == 1;
    return language == "yaml" && is_named ? first.substr(2) : "";
  }
};

struct ManualPage {
  std::vector<std::string> prose;  // The lines outside the blocks.
  std::vector<CodeBlock> blocks;
};

inline ManualPage read_page(const std::filesystem::path& file) {
  ManualPage page;
  std::ifstream stream(file);
  bool in_block = false;
  for (std::string line; std::getline(stream, line);) {
    const std::size_t fence = line.find("```");
    if (fence != std::string::npos && fence == line.find_first_not_of(' ')) {
      in_block = !in_block;
      if (in_block) page.blocks.push_back({line.substr(fence + 3), ""});
    } else if (in_block) {
      page.blocks.back().text += line + '\n';
    } else {
      page.prose.push_back(line);
    }
  }
  return page;
}

// The README, and then the pages in docs/.
inline std::vector<std::filesystem::path> manual_pages() {
  std::vector<std::filesystem::path> pages;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(source_folder() / "docs")) {
    if (file.extension() == ".md") pages.push_back(file);
  }
  std::ranges::sort(pages);
  pages.insert(pages.begin(), source_folder() / "README.md");
  return pages;
}

}  // namespace gnntrain::testing
