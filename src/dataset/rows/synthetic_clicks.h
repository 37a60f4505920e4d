#pragma once

#include <cstdint>
#include <filesystem>

namespace gnntrain {

// Writes a made-up click log to the folders train, val and test in `folder`: `rows` rows to train on, and a
// tenth as many for each of the others, up to a million. They are Parquet, or CSV in a build without it.
//
// Each display shows a user five ads, one of which is clicked. That depends on the numbers, on the categories
// and the tags, and on whether the user has the ad's topic, which no column states.
void write_synthetic_clicks(std::uint64_t rows, std::uint64_t seed, const std::filesystem::path& folder);

}  // namespace gnntrain
