// Splits examples by their times.
#pragma once

#include <cstdint>
#include <span>

#include "dataset/data_config.h"
#include "dataset/dataset.h"

namespace gnntrain {

// Validation has the times from the first of these to before the second.
struct TimeCuts {
  Time val = kNever;
  Time test = kNever;

  Split side_of(Time time) const {
    return time < val ? Split::train : time < test ? Split::val : Split::test;
  }
};

// Those that `split` gives outright, or else by its shares of `times`, which it reorders. Throws ConfigError.
TimeCuts find_time_cuts(std::span<Time> times, const SplitConfig& split, TimeUnit unit,
                        const config::Origin& data);

// Makes `split` one by time, unless it is the data's own or the request asks for a random one, which is left
// empty. It then drops the examples whose label, which is known `window` later, reaches into the next part.
// Returns the time from which on examples are held out, or kNever if the sides are not in order of time.
Time split_in_time(const DataRequest& data, std::span<const Time> times, std::span<const std::int32_t> labels,
                   Time window, TimeUnit unit, SplitIds& split);

}  // namespace gnntrain
