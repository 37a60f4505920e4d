// Numbers for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gnntrain {

// 1,234,567
std::string grouped(std::uint64_t number);
std::string grouped_rounded(double number);

// "1 epoch", "2,000 epochs"
std::string counted(std::uint64_t count, std::string_view noun);

// "0.42 ms", "118 ms", "3.1 s", "2 min 5 s", "1 h 12 min"
std::string duration_text(double seconds);

// "312 KB", "48 MB", "12.5 GB"
std::string bytes_text(std::size_t bytes);

}  // namespace gnntrain
