#include "dataset/class_names.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "io/cell_text.h"

namespace gnntrain {

void warn_of_look_alikes(const std::vector<std::string>& classes) {
  std::map<std::string, std::size_t> seen;
  for (std::size_t at = 0; at < classes.size(); ++at) {
    std::string plain = classes[at];
    plain.erase(plain.find_last_not_of(". \t") + 1);
    plain.erase(0, plain.find_first_not_of(" \t"));
    // A single letter's case is likely to be meant.
    if (plain.size() > 1)
      std::ranges::transform(plain, plain.begin(),
                             [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    const auto [first, is_new] = seen.emplace(plain, at);
    if (is_new) continue;
    spdlog::warn("{} and {} are read as two classes; if they are one, spell them the same in the data",
                 quote(classes[first->second]), quote(classes[at]));
    return;
  }
}

}  // namespace gnntrain
