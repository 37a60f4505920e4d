#include "report/html/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number_text.h"
#include "base/utf8.h"

namespace gnntrain::html {

std::string count_text(Figure count) { return count ? grouped_rounded(*count) : ""; }

std::string count_text(Figure count, std::string_view noun) {
  return count ? counted(static_cast<std::uint64_t>(std::llround(*count)), noun) : "";
}

std::string time_text(Figure seconds) {
  if (!seconds) return {};
  std::string text =
      *seconds > 0 && *seconds < 1e-4 ? fmt::format("{:.0f} µs", 1e6 * *seconds) : duration_text(*seconds);
  return text.replace(text.rfind(' '), 1, "\u00A0");  // Keeps the unit on the number's line.
}

std::string percent_text(Figure share) { return share ? fmt::format("{:.0f}%", 100 * *share) : ""; }

std::string score_text(Figure score) {
  if (!score) return {};
  return std::abs(*score) < 1000 ? fmt::format("{:.4f}", *score) : fmt::format("{:.1e}", *score);
}

std::string rate_text(Figure rate) {
  if (!rate) return {};
  return *rate >= 100 ? grouped_rounded(*rate) : fmt::format("{:.{}f}", *rate, *rate < 1 ? 2 : 1);
}

Figure ratio(Figure part, Figure whole) {
  if (!part || !whole || *whole <= 0) return {};
  return std::min(*part / *whole, 1e12);
}

std::string around(std::string_view before, std::string_view text, std::string_view after) {
  return text.empty() ? "" : fmt::format("{}{}{}", before, text, after);
}

std::string joined(std::initializer_list<std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text += around(text.empty() ? "" : separator, part);
  return text;
}

std::string shell_word(std::string_view word) {
  const auto is_harmless = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("_./=,:+@%-").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_harmless)) return std::string(word);
  // A page cannot hold these bytes, so they are spelled as $'\xNN'.
  const bool spelled =
      !is_utf8(word) || std::ranges::any_of(word, [](unsigned char byte) { return std::iscntrl(byte) != 0; });
  std::string quoted = spelled ? "$'" : "'";
  for (const char byte : word) {
    if (spelled && !is_harmless(byte)) {
      quoted += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    } else {
      quoted += byte == '\'' ? "'\\''" : std::string(1, byte);
    }
  }
  return quoted + '\'';
}

}  // namespace gnntrain::html
