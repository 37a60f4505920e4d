// Compiled once and put before every source file, since parsing these is much of the time that a file takes.
// A file should still include all that it uses.
#ifndef GNNTRAIN_PRECOMPILED_H
#define GNNTRAIN_PRECOMPILED_H

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <any>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <deque>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

// Every file that logs would otherwise compile fmt's whole formatter, as only fmt 10 stopped doing.
#if FMT_VERSION / 10000 == 9
extern template void fmt::detail::vformat_to<char>(fmt::detail::buffer<char>&, fmt::string_view,
                                                   fmt::format_args, fmt::detail::locale_ref);
#endif

#endif
