#include "task/timed/timed_task.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/number_text.h"
#include "table/edge_columns.h"
#include "table/time_span.h"
#include "task/nodes/node_task.h"
#include "task/timed/timed_head.h"

namespace gnntrain {

namespace {

Time label_window(const DataConfig& data, TimeUnit unit) {
  if (data.forecast)
    return span_in(unit, data.forecast->window.value(), "data.forecast.window",
                   data.origin.of("forecast.window"));
  return data.rows && data.rows->window
             ? span_in(unit, *data.rows->window, "data.rows.window", data.origin.of("rows.window"))
             : 0;
}

std::vector<std::size_t> all_roles(std::vector<std::size_t> roles, const std::vector<std::size_t>& more) {
  roles.insert(roles.end(), more.begin(), more.end());
  return roles;
}

// The time by which all labels of training were known, or kAlways.
Time trained_until(const Dataset& dataset) {
  return time_from_text(dataset.encoding.time.value().trained_until, dataset.time_unit).value_or(kAlways);
}

}  // namespace

std::string example_id(const Dataset& dataset, const TimedExamples& examples, NodeId example) {
  return examples.ids.ends.empty() ? dataset.ids[examples.types[0]][examples.nodes[0][example]]
                                   : examples.ids[example];
}

TimedTask::TimedTask(const TaskRequest& request, Dataset imported, const std::vector<std::size_t>& more_roles)
    : Task(request, std::move(imported)),
      forecast_config_(request.data.forecast),
      window_(label_window(request.data, dataset().time_unit)),
      inputs_(std::make_unique<TimedInputs>(dataset(), request, all_roles(examples().types, more_roles),
                                            window_)),
      own_columns_(examples().features) {
  Dataset& data = dataset();
  if (forecast_config_) forecast_.emplace(*forecast_config_, data.timed, data.time_unit);
  if (request.data.rows)
    std::ranges::copy(std::views::keys(request.data.rows->nodes), std::back_inserter(node_columns_));
  if (inputs_->roles().empty() && examples().features.width() == 0)
    throw DataError("the rows have no features, and name no nodes",
                    "list some columns in data.rows.features");
  complete_labels(data, request, "example",
                  [&](NodeId example) { return example_id(data, examples(), example); });
  data.encoding.time = inputs_->encoding();
  if (request.data.use.saved == nullptr && data.timed.held_out_from != kNever) {
    Time latest = kAlways;
    for (const NodeId example : data.split.train) latest = std::max(latest, examples().times[example]);
    data.encoding.time->trained_until = time_text(later_by(latest, window_), data.time_unit);
  }
  const Time until =
      std::max(trained_until(data), time_from_text(request.trained_until, data.time_unit).value_or(kAlways));
  leave_out_seen(data.split, "examples", [&](NodeId example) {
    return examples().times[example] < until ||
           (request.trained_on != nullptr && request.trained_on->has(key_of(example)));
  });
  inputs_->give_ages(data);
}

void TimedTask::change_own_column(const std::optional<ColumnChange>& change) {
  dataset().timed.examples.features = change ? changed(own_columns_, *change) : own_columns_;
}

void TimedTask::refresh(const TaskRequest& request) {
  inputs_ = std::make_unique<TimedInputs>(dataset(), request, inputs_->roles(), window_);
}

std::vector<Lot> TimedTask::lots_of(std::span<const NodeId> listed) const {
  std::vector<Lot> lots;
  for (const NodeId example : examples().nodes.empty() ? std::span<const NodeId>() : listed) {
    const NodeId node = examples().nodes[0][example];
    lots.push_back(lot_of(node != kNoNode ? node : ~std::uint64_t{example}));
  }
  return if_enough(std::move(lots));
}

std::int64_t TimedTask::key_of(NodeId example) const {
  std::string text;
  for (const std::string& cell : cells_of(example)) text += cell + '\n';
  return std::bit_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()));
}

void TimedTask::add_training_examples(TrainedOn& trained_on) const {
  Array<std::int64_t> keys;
  for (const NodeId example : dataset().split.train) keys.push_back(key_of(example));
  trained_on.add_keys(std::move(keys));
}

std::vector<std::string> TimedTask::cell_names() const {
  std::vector<std::string> names = {"id"};
  names.insert(names.end(), node_columns_.begin(), node_columns_.end());
  names.emplace_back("time");
  return names;
}

std::vector<std::string> TimedTask::cells_of(NodeId example) const {
  std::vector cells = {example_id(dataset(), examples(), example)};
  for (const NodeIds& names : examples().names) cells.push_back(names[example]);
  cells.push_back(time_text(examples().times[example], dataset().time_unit));
  return cells;
}

std::vector<NodeId> TimedTask::training_sample(std::size_t most) const {
  const std::vector<NodeId>& train = dataset().split.train;
  std::vector<NodeId> sample(std::min(most, train.size()));
  for (std::size_t at = 0; at < sample.size(); ++at) sample[at] = train[at * train.size() / sample.size()];
  return sample;
}

void TimedTask::fit_inputs(const HeadRows& rows) {
  inputs_->fit(rows);
  dataset().encoding.time.value().histories = inputs_->encoding().histories;
  dataset().encoding.time.value().pairs = inputs_->encoding().pairs;
}

ExampleTraits TimedTask::traits() const {
  return {.nodes = inputs_->roles().size(),
          .own_bytes = examples().features.dense.width * sizeof(float),
          .repeat = false,
          .have_times = true,
          .have_own_graphs = true,
          .read_times = true};
}

DataCounts TimedTask::counts() const {
  DataCounts data = Task::counts();
  data.features = examples().features.width();
  for (const TypeEncoding& type : dataset().encoding.types) {
    for (const PartEncoding& part : type.parts)
      data.features += part.recipe.kind == PartKind::constant ? 0 : part.width;
  }
  data.examples = counted(data.train + data.val + data.test, "example");
  return data;
}

// The first hop covers some occasions, however many rows make one. A node that is only a candidate gets less.
void TimedTask::settle(TaskConfig& /*task*/, ModelConfig& model, SamplerConfig& sampler) const {
  if (model.history) model.history = inputs_->window_names();
  if (!std::exchange(sampler.follows_data, false) || model.hops() == 0) return;
  constexpr double kMostRows = 32;
  const Graph& graph = dataset().graph;
  const std::vector<Fanout> usual = sampler.fanout;
  for (std::size_t index = 0; index < graph.relations().size(); ++index) {
    const Relation& relation = graph.relations()[index];
    const std::optional<Rhythm> rhythm = inputs_->rhythm(index);
    if (!rhythm || std::ranges::count(std::views::keys(sampler.edge_types), relation.name) > 0) continue;
    std::vector<Fanout> fanout = usual;
    fanout[0] = std::ranges::count(examples().types, relation.target_type) == 0
                    ? 2
                    : std::llround(std::min(static_cast<double>(usual[0].value()) * rhythm->rows, kMostRows));
    if (graph.is_plain()) {
      sampler.fanout = fanout;
    } else if (fanout != usual) {
      sampler.edge_types.emplace_back(relation.name, RelationSampling{fanout});
    }
  }
}

ModelShape TimedTask::shape() const {
  ModelShape shape = Task::shape();
  shape.add_head = add_timed_head;
  shape.vector_types = inputs_->roles();
  shape.own = {.dense_width = examples().features.dense.width,
               .sparse_width = examples().features.sparse.width,
               .words_in_a_row = divide_up(examples().features.sparse.values.size(),
                                           std::max<std::size_t>(examples().times.size(), 1))};
  shape.allows_pushdown = false;
  shape.encodes_rows = true;
  inputs_->add_widths(shape);
  return shape;
}

TrainingBatches TimedTask::training_batches(const Schedule& schedule, std::uint64_t /*first*/,
                                            std::uint64_t /*end*/) const {
  return {new_maker(examples(), {.listed = dataset().split.train, .schedule = schedule})};
}

Time TimedTask::forecast_time(const PredictionOptions& options) const {
  const TimeUnit unit = dataset().time_unit;
  const Time time = options.at ? instant_in(unit, *options.at, "--at", {}) : dataset().timed.events.end();
  spdlog::info("the forecast is for the window that starts at {}", time_text(time, unit));
  return time;
}

bool TimedTask::warn_of_time(Time time) const {
  const Dataset& data = dataset();
  const Events& events = data.timed.events;
  const std::string when = time_text(time, data.time_unit);
  const bool is_early = time < trained_until(data);
  const bool is_late = time > later_by(events.end(), window_ / 2);
  if (is_early)
    spdlog::warn("the model has learned from labels up to {}, so it knows more than was known at {}",
                 data.encoding.time.value().trained_until, when);
  if (is_late)
    spdlog::warn("the last row is at {}, so the model takes all nodes to have been idle from then to {}",
                 time_text(events.last, data.time_unit), when);
  return is_early || is_late;
}

TimedTask::Asked TimedTask::examples_to_predict(const PredictionOptions& options) const {
  Asked asked = {examples()};
  if (forecast_) {
    const TimeUnit unit = dataset().time_unit;
    const Events& events = dataset().timed.events;
    const Time time = forecast_time(options);
    asked.all = forecast_->examples_at(time);
    if (asked.all.times.empty())
      throw DataError(fmt::format("no node is eligible at {}", time_text(time, unit)),
                      fmt::format("give --at a time that follows some rows; they run from {} to {}",
                                  time_text(events.first, unit), time_text(events.last, unit)));
    warn_of_time(time);
  }
  for (NodeId example = 0; example < asked.all.times.size(); ++example) {
    if (asked.all.times[example] != kNever) asked.listed.push_back(example);
  }
  return asked;
}

TimedTask::Asked TimedTask::examples_to_predict(std::span<const Pick> picks) const {
  if (!forecast_) return {examples(), examples_of(picks)};
  Array<Time> times;
  std::vector<NodeId> listed;
  for (const Pick& pick : picks) {
    listed.push_back(low_word(times.size()));
    times.push_back(pick.time);
  }
  return {forecast_->examples_of(Array<NodeId>::copy_of(examples_of(picks)), std::move(times)), listed};
}

// Several rows may have one id, and a time then tells them apart.
Pick TimedTask::find_own_example(const IdIndex& ids, const Query& query) const {
  const Time first = examples().times[ids.find(query.id)];
  std::vector<NodeId> found = ids.all(query.id);
  if (query.at) {
    const Time time = instant_in(dataset().time_unit, *query.at, "`at`", {});
    std::erase_if(found, [&](NodeId example) { return examples().times[example] != time; });
  }
  if (found.empty())
    throw DataError(fmt::format("{} is predicted as of its own time, which is {}", quote(query.id),
                                time_text(first, dataset().time_unit)),
                    "leave out the time; a forecast is what takes any");
  if (found.size() > 1)
    throw DataError(fmt::format("{} have the id {}", counted(found.size(), "row"), quote(query.id)),
                    "give each row an id of its own, or add the time of one");
  return {found[0]};
}

std::function<Pick(const Query&)> TimedTask::finder(const PredictionOptions& options) const {
  if (!forecast_) {
    const auto ids = std::make_shared<IdIndex>(examples().times.size(), "example", [&](NodeId example) {
      return examples().times[example] == kNever ? std::string() : example_id(dataset(), examples(), example);
    });
    return [this, ids](const Query& query) { return find_own_example(*ids, query); };
  }
  const auto owners = std::make_shared<IdIndex>(index_nodes(*this, dataset().timed.events.owner_type));
  return [this, owners, usual = forecast_time(options), has_warned = false](const Query& query) mutable {
    const TimeUnit unit = dataset().time_unit;
    const Pick pick = {.example = owners->find(query.id),
                       .time = query.at ? instant_in(unit, *query.at, "`at`", {}) : usual};
    if (!forecast().is_eligible(pick.example, pick.time))
      throw DataError(
          fmt::format("{} is not eligible at {}: it has no earlier row, or none within data.forecast.active",
                      quote(query.id), time_text(pick.time, unit)),
          "the model was trained on no such node, so leave it out or give another time");
    has_warned = has_warned || warn_of_time(pick.time);
    return pick;
  };
}

std::vector<std::string> TimedTask::id_columns(const DataConfig& data) const {
  if (!data.rows) return id_columns_of(data, dataset().graph.types()[examples().types[0]].name);
  const std::string* column = data.rows->id ? std::get_if<std::string>(&*data.rows->id) : nullptr;
  return column != nullptr ? std::vector{*column} : std::vector<std::string>();
}

Subject TimedTask::subject_of(const Asked& one) {
  const NodeId example = one.listed[0];
  Subject subject = {.time = one.all.times[example], .row = example};
  for (std::size_t role = 0; role < one.all.nodes.size(); ++role) {
    if (one.all.nodes[role][example] != kNoNode)
      subject.nodes.emplace_back(one.all.types[role], one.all.nodes[role][example]);
  }
  return subject;
}

void TimedTask::refuse_leaking_edges(const DataConfig& data) const { refuse_own_edges(dataset(), data); }

void TimedTask::survey(Survey& survey) const { survey_times(dataset(), survey); }

Leaks TimedTask::find_leaks() const { return find_timed_leaks(dataset(), problem() != Problem::ranking); }

std::vector<MemoryPart> TimedTask::memory(const MemoryOutline& /*outline*/) const {
  return {{"histories", inputs_->bytes(),
           "list fewer features in the timed tables, or set model.history to none"}};
}

}  // namespace gnntrain
