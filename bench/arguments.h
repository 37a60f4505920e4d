// The command line of the programs here: a folder, then flags and pairs of `--name value`.
#pragma once

#include <algorithm>
#include <cstdio>
#include <sstream>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/stage_clock.h"
#include "task/nodes/node_task.h"

namespace gnntrain::bench {

class Arguments {
 public:
  Arguments(int argc, char** argv) : words_(argv + 1, argv + argc) {}

  std::unique_ptr<Task> task() const {
    if (words_.empty()) throw ConfigError("no graph was given", "name a NumPy folder first");
    return load_node_task({.data = {{.path = words_.front(), .cache = false}, {}}});
  }

  bool has(const std::string& flag) const { return std::ranges::find(words_, flag) != words_.end(); }

  // Separated by commas.
  std::vector<std::size_t> numbers(const std::string& name, std::vector<std::size_t> fallback) const {
    const auto found = std::find(words_.begin(), words_.end(), name);
    if (found == words_.end()) return fallback;
    std::vector<std::size_t> values;
    std::istringstream text(found + 1 == words_.end() ? "" : found[1]);
    for (long long value = 0; text >> value && value > 0; text.ignore())
      values.push_back(static_cast<std::size_t>(value));
    if (values.empty() || !text.eof())
      throw ConfigError(name + " needs positive numbers", "see bench/README.md");
    return values;
  }

  std::size_t number(const std::string& name, std::size_t fallback) const {
    return numbers(name, {fallback}).front();
  }

 private:
  std::vector<std::string> words_;
};

// Runs `measure` on `--threads` threads, and returns the exit status.
inline int run(int argc, char** argv, void (*measure)(const Arguments&)) {
  try {
    const Arguments arguments(argc, argv);
    with_threads(arguments.number("--threads", available_cpus()), [&] { measure(arguments); });
    return 0;
  } catch (const Error& error) {
    std::fputs(error.report().c_str(), stderr);
    return static_cast<int>(error.code());
  }
}

// The median of `count` calls, after one that warms up.
template <class Work>
double median_seconds(std::size_t count, const Work& work) {
  work();
  std::vector<double> seconds;
  while (seconds.size() < count) {
    const Stopwatch stopwatch;
    work();
    seconds.push_back(stopwatch.seconds());
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds[count / 2];
}

}  // namespace gnntrain::bench
