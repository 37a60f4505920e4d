#include "experiment/runtime_config.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/section.h"
#include "config/spelled.h"
#include "config/whole_number.h"

namespace gnntrain {
namespace {

constexpr std::uint64_t kMostThreads = 1024;

std::optional<std::string> parse_device(std::string_view text) {
  constexpr std::string_view kNumbered = "cuda:";
  const bool numbered = text.starts_with(kNumbered) && whole_number(text.substr(kNumbered.size()), 0);
  return text == "cpu" || text == "cuda" || numbered ? std::optional<std::string>(text) : std::nullopt;
}

std::optional<ThreadBudget> parse_threads(std::string_view text) {
  const bool is_percentage = text.ends_with('%');
  if (is_percentage) text.remove_suffix(1);
  const auto amount = whole_number(text, 1, is_percentage ? 100 : kMostThreads);
  return amount ? std::optional(ThreadBudget{*amount, is_percentage}) : std::nullopt;
}

std::string print_threads(const ThreadBudget& budget) {
  return fmt::format("{}{}", budget.amount, budget.is_percentage ? "%" : "");
}

// A bare number such as 16 was surely meant to have a unit.
std::optional<std::uint64_t> parse_limit(std::string_view text) {
  const auto bytes = parse_bytes(text);
  return bytes >= std::uint64_t{1} << 20 ? bytes : std::nullopt;
}

std::optional<CacheSize> parse_cache(std::string_view text) {
  const bool is_percentage = text.ends_with('%');
  const auto amount =
      is_percentage ? whole_number(text.substr(0, text.size() - 1), 0, 100) : parse_bytes(text);
  return amount ? std::optional(CacheSize{*amount, is_percentage}) : std::nullopt;
}

std::string print_cache(const CacheSize& size) {
  return size.is_percentage ? fmt::format("{}%", size.amount) : print_bytes(size.amount);
}

}  // namespace

std::size_t ThreadBudget::count(std::size_t cpus) const {
  return is_percentage ? std::max<std::size_t>(cpus * amount / 100, 1) : amount;
}

void RuntimeConfig::describe(config::Section& section) {
  section
      .help(
          "Speed and memory, not what is learned. `threads`, `sampler_threads`, `prefetch` and `sampling` "
          "change no bit of the result. The other keys may change its rounding, so the run folder's "
          "config.yaml records what `auto` "
          "chose.")
      .origin(origin);
  section
      .custom("device", device, "cpu, cuda or cuda:N", parse_device,
              [](const std::string& name) { return name; })
      .none_is("auto")
      .help(
          "Where the model runs. A GPU that is asked for and cannot be used ends the run with status 4. "
          "`auto` "
          "is the first GPU if it can be used, and otherwise the CPU; the log says why. The ranks of a host "
          "take its GPUs in turn, unless one is named.");
  section
      .custom("threads", threads, "a count from 1 to 1024 or a share such as 50%", parse_threads,
              print_threads)
      .none_is("auto")
      .help(
          "The whole CPU budget, which loading, sampling and training share. `auto` is every CPU that the "
          "affinity mask and the cgroup quota allow, and a share is a share of those. Ranks on one host "
          "divide them, and a count is for each rank.");
  section.field("sampler_threads", sampler_threads)
      .at_least(1)
      .at_most(kMostThreads)
      .none_is("auto")
      .help("The most batches being prepared at once. `auto` is as many as `threads` and `prefetch` allow.");
  section.field("prefetch", prefetch)
      .at_least(0)
      .at_most(kMostThreads)
      .none_is("auto")
      .help(
          "The most batches prepared ahead of the one in training. 0 runs the stages one after another. "
          "`auto` is "
          "0 for one thread and otherwise one for each thread, as far as they fit in 1 GB and, on a CPU, in "
          "128 MB for each thread.");
  section
      .choice("features", features,
              {{"device", FeaturePlace::device},
               {"host", FeaturePlace::host},
               {"sharded", FeaturePlace::sharded}})
      .none_is("auto")
      .needs(config::Need::resident_features)
      .help(
          "Where dense features live when a GPU trains. With `device` batches carry only ids, and the GPU "
          "also "
          "draws the outermost hop if the edges fit. `auto` is `device` if they fit beside the model. With "
          "`sharded`, on any device, each rank holds a share of the rows and asks the others for the rest.");
  section.choice("graph", graph, {{"replicated", GraphPlace::replicated}, {"sharded", GraphPlace::sharded}})
      .none_is("auto")
      .help(
          "Where the edges live among ranks. With `sharded`, each rank reads only the in-edges of the nodes "
          "whose "
          "features it holds, and draws for the others. That shards the features too, and needs eval.fanout. "
          "`auto` is `sharded` if the edges fit neither a host's memory nor `memory_limit`.");
  section
      .custom("gpu_cache", gpu_cache, "a size such as 512MB or 2GB, a share of the rows such as 25%, or 0",
              parse_cache, print_cache)
      .none_is("auto")
      .needs(config::Need::resident_features)
      .help(
          "For features on the host: how many of the most read rows the GPU keeps. A cache rules out "
          "`pushdown`. "
          "`auto` is the GPU's spare memory, unless pushdown would send fewer bytes.");
  section.field("pushdown", pushdown)
      .none_is("auto")
      .help(
          "Reduce the first layer's neighbours straight out of the feature table, so that the largest hop is "
          "never "
          "copied. It needs dense features and no model.input_dropout; `auto` is true wherever it can be.");
  section.choice("sampling", sampling, {{"device", SamplingPlace::device}, {"host", SamplingPlace::host}})
      .none_is("auto")
      .needs(config::Need::resident_features)
      .help(
          "With features on a GPU: whether it draws every hop of a training batch, or the CPU draws the "
          "inner "
          "ones. `auto` is `device` where that is possible and the CPU's threads would not keep up.");
  section.custom("memory_limit", memory_limit, "a size such as 512MB or 16GB", parse_limit, print_bytes)
      .none_is("auto")
      .help(
          "A run whose memory plan is larger ends with status 4 before it trains; `gnntrain check` prints "
          "the plan. Mapped files do not count there. An import keeps within the limit by spilling to "
          "scratch files in data.cache_dir. `auto` is the machine's memory and swap. The cgroup's limit "
          "applies in any case.");
}

PipelineLimits RuntimeConfig::pipeline_limits(std::size_t thread_count, bool on_gpu) const {
  // A CPU's step is long beside the making of its batch, so a deep queue of large ones gains nothing.
  const std::size_t auto_bytes = std::min(std::size_t{1} << 30, on_gpu ? SIZE_MAX : thread_count << 27);
  // A GPU stands idle while its trainer makes a batch. With few threads, losing one of them costs more.
  constexpr std::size_t kMostThreadsToHelp = 4;
  // Requests to other ranks go out ahead even with one thread, for which a second then takes turns with it.
  if (features == FeaturePlace::sharded && thread_count == 1 && prefetch != 0U)
    return {1 + prefetch.value_or(1), 1, SIZE_MAX, false};
  const bool helps = !on_gpu || thread_count <= kMostThreadsToHelp;
  const std::size_t slots = 1 + prefetch.value_or(thread_count == 1 ? 0 : thread_count);
  const std::size_t producers = helps ? thread_count : thread_count - 1;
  return {slots, std::min({sampler_threads.value_or(producers), producers, slots}),
          prefetch ? SIZE_MAX : auto_bytes, helps};
}

void validate(const RuntimeConfig& runtime) {
  if (runtime.graph == GraphPlace::sharded && runtime.features != FeaturePlace::sharded)
    throw ConfigError(runtime.origin.of("features"), "sharded edges lie beside sharded features",
                      "set runtime.features to auto, or runtime.graph to replicated");
  if (!runtime.has_cache()) return;
  if (runtime.features && runtime.features != FeaturePlace::host) {
    throw ConfigError(runtime.origin.of("gpu_cache"),
                      fmt::format("runtime.gpu_cache is for features on the host, but runtime.features is {}",
                                  runtime.features == FeaturePlace::device ? "device" : "sharded"),
                      "set runtime.features to host, or runtime.gpu_cache to auto");
  }
  if (runtime.pushdown.value_or(false)) {
    throw ConfigError(runtime.origin.of("gpu_cache"),
                      "runtime.gpu_cache and runtime.pushdown rule each other out",
                      "set one of them to auto");
  }
}

}  // namespace gnntrain
