#include "task/train_config.h"

#include <algorithm>

#include "config/section.h"
#include "config/whole_number.h"
#include "task/schedule.h"

namespace gnntrain {
namespace {

std::optional<EvalEvery> parse_eval_every(std::string_view text) {
  if (text == "never") return EvalEvery{EvalEvery::When::never};
  if (text == "end") return EvalEvery{EvalEvery::When::end};
  if (const auto epochs = whole_number(text, 1)) return EvalEvery{EvalEvery::When::epochs, *epochs};
  return std::nullopt;
}

std::optional<Interval> parse_time(std::string_view text) {
  const std::optional<Interval> interval = parse_interval(text);
  return interval && !interval->is_steps ? interval : std::nullopt;
}

std::string print_eval_every(const EvalEvery& every) {
  if (every.when == EvalEvery::When::epochs) return std::to_string(every.epochs);
  return every.when == EvalEvery::When::never ? "never" : "end";
}

}  // namespace

void TrainConfig::describe(config::Section& section) {
  section
      .help(
          "The training loop. The saved model and the reported scores are those of the best validation "
          "epoch.")
      .origin(origin);
  section.field("epochs", epochs)
      .at_most(1e9)
      .help(
          "The most passes over the training examples. With times the default is 6, or more for few "
          "examples. With 0, the weights of `--warm-start` are scored and saved as they are.");
  section.field("max_steps", max_steps).at_least(1).help("Stop after this many steps, even within an epoch.");
  section.custom("max_time", max_time, "a time such as 90s, 30m, 2h or 1d", parse_time, print_interval)
      .help(
          "Save a checkpoint and exit with status 75 once the process has run this long. It takes at least "
          "one step, "
          "and finishes an evaluation that it has begun.");
  section.field("batch_size", batch_size)
      .at_least(1)
      .none_is("all")
      .help(
          "The most nodes, links or rows in a step, over all ranks together, or `all`. An epoch is cut "
          "into batches of nearly "
          "equal size.");
  section
      .choice("optimizer", optimizer,
              {{"adam", OptimizerType::adam},
               {"adamw", OptimizerType::adamw},
               {"sgd", OptimizerType::sgd},
               {"rmsprop", OptimizerType::rmsprop},
               {"adagrad", OptimizerType::adagrad}})
      .help(
          "As PyTorch defines them, with its defaults. Adam's betas are 0.9 and 0.999, and its epsilon is "
          "1e-8.");
  section.field("lr", lr).above(0).help("The learning rate, or its peak under a schedule.");
  section
      .choice(
          "lr_schedule", lr_schedule,
          {{"constant", RateDecay::constant}, {"cosine", RateDecay::cosine}, {"linear", RateDecay::linear}})
      .help(
          "How the learning rate falls to train.min_lr, step by step, from the end of the warm-up to the end "
          "of train.epochs or train.max_steps.");
  section.field("warmup_steps", warmup_steps)
      .help("The learning rate rises in a line to train.lr over this many steps.");
  section.field("min_lr", min_lr)
      .at_least(0)
      .needs(config::Need::falling_rate)
      .help("Where a falling learning rate ends.");
  section.field("clip_norm", clip_norm)
      .above(0)
      .help(
          "Scale a step's gradients down so that their Euclidean norm, over all parameters and before weight "
          "decay, is at most this.");
  section.field("weight_decay", weight_decay)
      .at_least(0)
      .help("L2 decay of every parameter, biases too; decoupled from the gradient for `adamw`.");
  section.field("momentum", momentum)
      .at_least(0)
      .below(1)
      .needs(config::Need::sgd)
      .help("The share of each step that carries over into the next.");
  section.choice("wide_optimizer", wide_ftrl, {{"same", false}, {"ftrl", true}})
      .needs(config::Need::wide_deep)
      .help("For the wide part of `wide_deep`: train.optimizer, or FTRL-Proximal.");
  section.field("wide_lr", wide_lr)
      .at_least(1e-9)
      .needs(config::Need::ftrl)
      .help("FTRL's learning rate, which follows no schedule.");
  section.field("wide_l1", wide_l1)
      .at_least(0)
      .needs(config::Need::ftrl)
      .help("FTRL's L1 penalty, which keeps a weight at 0 until its gradients add up to this.");
  section.field("patience", patience)
      .at_least(1)
      .needs(config::Need::validation)
      .help("Stop after this many evaluations in a row without a better task.metric.");
  section.field("pace", pace)
      .help(
          "A value of task.metric for each epoch; the last stands for any later ones. From a quarter of its "
          "steps on, a run stops once its best validation would be behind that by more than its 95% "
          "interval, even if its last gain went on for as many epochs again. `sweep --random` sets it.");
  section
      .custom("eval_every", eval_every, "a number of epochs from 1 up, end or never", parse_eval_every,
              print_eval_every)
      .help(
          "Epochs between evaluations on the validation examples; the last epoch is always evaluated. `end` "
          "evaluates only then, and `never` skips the test too.");
  section.field("refit", refit)
      .help(
          "Once validation has chosen the epoch, train anew on every example for as many epochs, and save "
          "that "
          "model. The scores stay those of the first, held-out run, which is kept in the folder held-out.");
  section.field("sparse_rows", sparse_rows)
      .needs(config::Need::tables)
      .help(
          "A table of learned vectors or of sparse features with more rows than this is updated row by row: "
          "a step changes, decays and exchanges between ranks only the rows that it touches.");
  section
      .choice("precision", precision,
              {{"tf32", Precision::tf32}, {"fp32", Precision::fp32}, {"bf16", Precision::bf16}})
      .help(
          "Of the layers' matrix products. `tf32` is float32 on a CPU, and lets a GPU's tensor cores round "
          "their inputs to 10 bits of mantissa. `fp32` is strict on both. `bf16` rounds the inputs and the "
          "stored activations to 7 bits, which is faster on a CPU with AVX512-BF16 or AMX and moves fewer "
          "bytes on a GPU; other processors say so and use float32. Weights, the optimizer and saved models "
          "are always float32.");
}

void settle_epochs(TrainConfig& train, std::size_t examples) {
  if (!std::exchange(train.follows_data, false) || examples == 0) return;
  const std::uint64_t steps = Schedule(examples, train.batch_size, 0).steps_per_epoch();
  train.epochs = std::clamp(divide_up(train.fewest_steps, steps), train.epochs, train.most_epochs);
}

void validate(const TrainConfig& train) {
  if (train.min_lr > train.lr) {
    throw ConfigError(train.origin.of("min_lr"), "train.min_lr is above train.lr",
                      "lower it, or raise train.lr");
  }
}

void EvalConfig::describe(config::Section& section) {
  section
      .help(
          "How nodes are scored: for validation and testing, and by `gnntrain eval` and `gnntrain predict`.")
      .origin(origin);
  section.field("fanout", fanout)
      .at_least(1)
      .at_most(1e9)
      .none_is("all")
      .needs(config::Need::edges_read)
      .help(
          "With `all`, evaluation is exact. Otherwise neighbours are drawn as for sampler.fanout, the same "
          "ones "
          "every time, in batches of train.batch_size. That is for graphs whose hidden layers do not fit in "
          "memory.");
}

bool EvalConfig::is_exact() const { return std::ranges::none_of(fanout, &Fanout::has_value); }

void validate(const EvalConfig& eval, std::size_t layers) {
  check_fanout(eval.fanout, layers, "eval.fanout", eval.origin);
}

}  // namespace gnntrain
