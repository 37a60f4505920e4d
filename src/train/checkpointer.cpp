#include "train/checkpointer.h"

#include <spdlog/spdlog.h>

#include "train/stop_signals.h"

namespace gnntrain {

namespace {

// For each wish.
constexpr std::array<std::string_view, 7> kReasons = {"",       "",        "train.max_time", "SIGTERM",
                                                      "SIGINT", "SIGUSR1", "SIGHUP"};

}  // namespace

std::vector<float> Checkpointer::restore(const Checkpoint& checkpoint) {
  Parameters& parameters = learner_.parameters();
  parameters.values().write(0, parameters.flatten_streamed(checkpoint.weights));
  learner_.optimizer().restore(checkpoint.position.steps, checkpoint.first_moments,
                               checkpoint.second_moments);

  learner_.loss().restore(checkpoint.loss);

  next_file_ = (checkpoint.file + 1) % RunFolder::kCheckpointFiles;
  return checkpoint.best_weights.empty() ? std::vector<float>()
                                         : parameters.flatten_streamed(checkpoint.best_weights);
}

Checkpointer::Wish Checkpointer::own_wish() const {
  if (const char* signal = stop_signal())
    return static_cast<Wish>(std::ranges::find(kReasons, signal) - kReasons.begin());

  if (max_time_ && program_.seconds() >= static_cast<double>(max_time_->amount)) return Wish::max_time;

  return every_ && !every_->is_steps && since_save_.seconds() >= static_cast<double>(every_->amount)
             ? Wish::save
             : Wish::none;
}

bool Checkpointer::is_due(std::uint64_t steps) {
  Wish wish = Wish::none;
  if (Transport* transport = ranks_.transport()) {
    wish = wishes_.valid() ? static_cast<Wish>(std::ranges::max(wishes_.get())) : Wish::none;
    if (wish == Wish::none) wishes_ = transport->gather({static_cast<std::byte>(own_wish())});
  } else {
    wish = own_wish();
  }

  return wish != Wish::none || (every_ && every_->is_steps && steps % every_->amount == 0);
}

void Checkpointer::save(const Position& position, std::span<const float> weights,
                        std::span<const float> best_weights) {
  const auto named = [&](std::span<const float> flat) {
    return flat.empty() ? StreamedTensors() : learner_.parameters().stream(flat);
  };

  const Optimizer& optimizer = learner_.optimizer();
  const LossTotals loss = learner_.loss().totals();
  if (ranks_.is_first()) {
    std::array<std::vector<float>, 2> copies;
    save_checkpoint({position, loss, data_, named(weights), named(best_weights),
                     named(optimizer.first_moments().on_host(copies[0])),
                     named(optimizer.second_moments().on_host(copies[1])), next_file_},
                    folder_);
  }
  next_file_ = (next_file_ + 1) % RunFolder::kCheckpointFiles;
  since_save_ = {};
  spdlog::debug("saved a checkpoint after step {}", position.steps);
  // It also keeps every rank here until the file is whole.
  const Wish wish = std::ranges::max(ranks_.gather(own_wish()));
  if (const std::string_view reason = kReasons[static_cast<std::size_t>(wish)]; !reason.empty()) {
    throw StoppedError(
        fmt::format("stopped by {} after step {}; a checkpoint is saved", reason, position.steps),
        "run the same command with --resume to go on");
  }
}

}  // namespace gnntrain
