#include "experiment/memory_plan.h"

#include <algorithm>

#include "base/memory.h"
#include "base/parallel.h"
#include "compute/cpu/cpu_backend.h"
#include "dataset/dataset_fields.h"
#include "experiment/batch_estimate.h"
#include "experiment/placement.h"
#include "gather/full_neighborhood.h"
#include "io/file.h"
#include "io/mapped_pages.h"
#include "nn/layers/layer.h"
#include "table/formats/columnar_module.h"

namespace gnntrain {
namespace {

// These two are measured: the code, the stacks and the small allocations.
constexpr std::size_t kProgramBytes = std::size_t{14} << 20;
constexpr std::size_t kParquetBytes = std::size_t{20} << 20;
constexpr std::size_t kEdgeBytes = sizeof(NodeId) + sizeof(float);

using Counts = std::vector<std::vector<std::size_t>>;  // [level][type]

struct ByteCounter {
  std::size_t held = 0;
  std::size_t mapped = 0;

  template <class T>
  void value(const T& /*small*/) {}

  template <class T>
  void value(const std::vector<T>& values) {
    held += values.size() * sizeof(T);
  }

  template <class T>
  void value(const SharedArray<T>& values) {
    (is_on_disk(bytes_of<T>(values)) ? mapped : held) += values.size_bytes();
  }

  template <class T, class Fields>
  void each(const std::vector<T>& items, const Fields& fields) {
    std::ranges::for_each(items, fields);
  }
};

// A large buffer has huge pages, and so half of one to spare.
std::size_t buffer_bytes(std::size_t floats) {
  const std::size_t bytes = floats * sizeof(float);
  return bytes < kHugePage ? bytes : bytes + kHugePage / 2;
}

class Planner {
 public:
  Planner(const Experiment& experiment, const Task& task)
      : experiment_(experiment),
        task_(task),
        dataset_(task.dataset()),
        on_gpu_(experiment.runtime.device != "cpu"),
        schedule_(schedule_of(experiment, task)),
        steps_(std::min(experiment.train.epochs * schedule_.steps_per_epoch(),
                        experiment.train.max_steps.value_or(UINT64_MAX))),
        weighting_(dataset_.graph, Reduction::sum),
        parameters_(*backend_),
        training_(training_ops(experiment.model, task.shape(), training_options(experiment, task), *backend_,
                               parameters_)) {}

  MemoryPlan run(Reach reach) {
    ByteCounter data;
    pack_dataset(data, dataset_);
    plan_.mapped_bytes = data.mapped;
    add("program", kProgramBytes + (is_columnar_module_loaded() ? kParquetBytes : 0), "");
    add("data", data.held,
        "let the data be mapped, with data.cache on and room in data.cache_dir, or set data.feature_dtype to "
        "float16");
    add_vocabularies();
    add("sampler's index",
        RowOrder::bytes_for(dataset_.graph, experiment_.sampler.type, task_.traits().hide_edges,
                            task_.traits().have_times) /
            (experiment_.runtime.graph == GraphPlace::sharded ? task_.ranks().count() : 1),
        "use the uniform sampler, on edges without times or weights");
    add_weights();
    add_reduced_features();
    const std::size_t lasting = plan_.total();
    add_batches_and_step();
    add_examples(reach, plan_.total() - lasting);
    return plan_;
  }

 private:
  void add(std::string name, std::size_t bytes, std::string remedy) {
    if (bytes > 0) plan_.parts.push_back({std::move(name), bytes, std::move(remedy)});
  }

  // The values of the examples' own columns: as strings, in an index, and as the text that is saved.
  void add_vocabularies() {
    constexpr std::size_t kBytesBesideAValue = 96;
    std::size_t bytes = 0;
    if (const TypeEncoding* own = dataset_.encoding.own.get()) {
      for (const PartEncoding& part : own->parts) {
        for (const std::string& value : part.recipe.values) bytes += 3 * value.size() + kBytesBesideAValue;
      }
    }
    if (bytes >= std::size_t{1} << 20) add("vocabularies", bytes, "give columns with many values `buckets`");
  }

  // The host keeps the first, the latest and the best weights; the device has the gradients and moments too.
  // A checkpoint is written from where they lie, but for a GPU's moments.
  void add_weights() {
    const TrainConfig& train = experiment_.train;
    const std::size_t on_device = train.optimizer == OptimizerType::sgd && !train.wide_ftrl ? 3 : 4;
    add("weights", buffer_bytes(parameters_.count()) * (3 + (on_gpu_ ? on_device - 2 : on_device)),
        "lower model.hidden or an embedding's width, or hash large categories into fewer buckets");
  }

  void add_reduced_features() {
    if (!experiment_.runtime.pushdown.value_or(false)) return;
    add("reduced features", reduced_once_bytes(experiment_, task_),
        "give the outermost hop a number in sampler.fanout, or set runtime.pushdown to false");
  }

  std::size_t feature_bytes(const BatchPlan& plan, const Counts& counts, std::size_t type) const {
    const NodeFeatures& features = dataset_.features[type];
    const std::size_t nodes = std::max<std::size_t>(dataset_.graph.types()[type].count, 1);
    const bool travels = !on_gpu_ || (experiment_.runtime.features != FeaturePlace::device &&
                                      !experiment_.runtime.has_cache());
    const std::size_t value_bytes = !travels                                ? 0
                                    : plan[0].may_round && !dataset_.shards ? sizeof(Bf16)
                                                                            : sizeof(float);
    const std::size_t row_bytes = features.dense.width * value_bytes;
    const std::size_t bag_bytes = features.sparse.values.size() * kEdgeBytes / nodes;
    std::size_t dense = 0;
    std::size_t bags = 0;
    std::size_t others = 0;
    for (std::size_t level = 0; level < plan.size(); ++level) {
      const std::size_t rows = counts[level][type];
      if (plan[level].dense) dense = rows * row_bytes;
      if (plan[level].bags) bags = rows * bag_bytes;
      for (std::size_t index = 0; index < dataset_.graph.relations().size(); ++index) {
        const Relation& relation = dataset_.graph.relations()[index];
        if (relation.target_type == type && plan[level].reduces(index))
          others += rows * dataset_.features[relation.source_type].dense.width * value_bytes;
      }
      if (plan[level].transposed_bags)
        others += rows * bag_bytes + features.sparse.width * sizeof(std::uint32_t);
    }
    // Replies are held until all have come, and so are those that this rank sends.
    return (dense + others) * (dataset_.shards ? 3 : 1) + bags;
  }

  void add_batches_and_step() {
    if (on_gpu_ && gpu_would_draw_all(experiment_, task_)) return;
    const BatchPlan& plan = training_.plan;
    TrialBatches trials(experiment_, task_, plan);
    const Neighborhood& batch = trials.sample(0);

    std::size_t batch_bytes = 0;
    std::size_t sampler_bytes = 0;
    std::size_t step_bytes = 0;
    for (std::size_t level = 0; level < batch.hops.size(); ++level) {
      const bool is_repeat = level >= batch.first_repeated_hop;
      for (const SampledEdges& edges : batch.hops[level]) {
        if (plan[level].edge_features != EdgeUse::none && !is_repeat)
          batch_bytes +=
              (plan[level].edge_features == EdgeUse::each ? edges.drawn : edges.rows()) *
              dataset_.edge_features[static_cast<std::size_t>(&edges - batch.hops[level].data())].row_bytes();
        if (plan[level].edges && !is_repeat)
          batch_bytes += edges.drawn * kEdgeBytes *
                         (plan[level].transposed_edges || plan[level].edges_by_source ? 2 : 1);
        // Attention keeps shares, weights and their gradient.
        if (plan[level].edges_by_source && layer_type(experiment_.model).attends && !on_gpu_)
          step_bytes += 3 * buffer_bytes(experiment_.model.heads * (edges.drawn + edges.rows()));
        if (plan[level].edges || (!on_gpu_ && !can_reduce_once(experiment_, task_)))
          sampler_bytes += edges.drawn * kEdgeBytes;
      }
    }
    for (std::size_t type = 0; type < batch.nodes.size(); ++type) {
      batch_bytes += batch.nodes[type].size_bytes() + feature_bytes(plan, batch.counts, type);
      const std::size_t nodes = dataset_.graph.types()[type].count;
      if (IdMap::kind_for(nodes) == IdMap::Kind::dense) sampler_bytes += nodes * sizeof(NodeId);
    }
    batch_bytes += task_.traits().own_bytes * schedule_.largest_batch() / task_.ranks().count();
    const PipelineLimits limits = experiment_.runtime.pipeline_limits(thread_budget(), on_gpu_);
    const bool repeats = batches_repeat(experiment_, task_);
    const std::size_t slots = repeats ? 1 : std::min<std::size_t>(limits.slots_for(batch_bytes), steps_);
    add("batches", slots * batch_bytes + (repeats ? 0 : sampler_bytes),
        slots > 1 ? "lower runtime.prefetch, train.batch_size or sampler.fanout"
                  : "lower train.batch_size or sampler.fanout");

    for (const Value& value : training_.values) {
      if (value.source != Value::Source::computed || on_gpu_) continue;
      const bool is_of_rows = value.type == batch.nodes.size();
      const std::size_t rows = is_of_rows ? divide_up(schedule_.largest_batch(), task_.ranks().count())
                                          : batch.counts[value.level][value.type];
      // The gradient of a first layer's output is summed along the edges as it is used, and never stored.
      const bool is_first = value.epilogue != nullptr && value.first_reader != nullptr &&
                            value.level + 1 == batch.hops.size() &&
                            value.first_reader->label().kind == OpLabel::Kind::aggregate &&
                            experiment_.runtime.pushdown.value_or(false);
      const std::size_t gradient_rows = is_first ? batch.counts[value.level - 1][value.type] : rows;
      step_bytes += buffer_bytes(value.floats_for(rows)) +
                    (value.has_gradient ? buffer_bytes(gradient_rows * value.width) : 0);
    }
    add("a step", step_bytes, "lower train.batch_size, sampler.fanout or model.hidden");
  }

  // Of all the batches that exact evaluation makes for one level, were the edges spread evenly.
  std::size_t chunk_bytes(const LevelNeeds& needs, const std::vector<std::size_t>& counts) const {
    std::size_t bytes = 0;
    for (std::size_t type = 0; type < counts.size(); ++type) {
      bytes += feature_bytes({needs}, {counts}, type);
      if (needs.edges)
        bytes += counts[type] * (dataset_.graph.edge_count() / dataset_.graph.node_count()) * kEdgeBytes;
    }
    return bytes;
  }

  // The most that is held at one level: the tables that it reads and writes, and a chunk of each other value.
  std::size_t evaluation_bytes(std::optional<std::span<const NodeId>> nodes, Reach reach,
                               std::size_t kept_bytes) {
    if (nodes && nodes->empty()) return 0;
    const OpList list = inference_ops(experiment_.model, task_.shape(), *backend_, parameters_,
                                      nodes ? ModelOutput::scores : ModelOutput::embeddings, training_.bf16);
    Counts counts(list.plan.size());
    for (const NodeType& type : dataset_.graph.types()) {
      for (std::vector<std::size_t>& level : counts) level.push_back(type.count);
    }
    if (nodes && reach == Reach::counted) {
      const FeatureGatherer gatherer(dataset_.graph, dataset_.features);
      counts = FullNeighborhood(dataset_.graph, weighting_, gatherer, list.plan, *nodes, {},
                                dataset_.labelled_type)
                   .counts();
    }
    std::size_t most = 0;
    std::size_t chunks = 0;
    for (std::size_t level = 0; level < counts.size(); ++level) {
      chunks += chunk_bytes(list.plan[level], counts[level]);
      std::size_t bytes = 0;
      for (const Value& value : list.values) {
        if (value.level < level || value.level >= counts.size() || value.last_level > level) continue;
        const std::size_t rows = counts[value.level][value.type];
        const bool is_table = value.source == Value::Source::computed && value.last_level < value.level;
        if (value.source != Value::Source::deferred)
          bytes += buffer_bytes(value.floats_for(is_table ? rows : std::min(rows, ChunkLimits().rows)));
      }
      most = std::max(most, bytes);
    }
    return most + std::min(chunks, kept_bytes);
  }

  void add_examples(Reach reach, std::size_t step_bytes) {
    const bool evaluates = experiment_.train.eval_every.when != EvalEvery::When::never;
    const auto exact_bytes = [&](std::optional<std::span<const NodeId>> nodes, bool keeps_batches) {
      const bool is_on_host = evaluates && !on_gpu_ && experiment_.eval.is_exact();
      return is_on_host ? evaluation_bytes(nodes, reach, keeps_batches ? kKeptValidationBytes : 0) : 0;
    };
    for (MemoryPart& part : task_.memory({steps_ * schedule_.largest_batch() / task_.ranks().count(),
                                          step_bytes, experiment_.model.hidden, evaluates, exact_bytes}))
      add(std::move(part.name), part.bytes, std::move(part.remedy));
  }

  const Experiment& experiment_;
  const Task& task_;
  const Dataset& dataset_;
  bool on_gpu_;
  Schedule schedule_;
  std::uint64_t steps_;
  EdgeWeighting weighting_;
  std::unique_ptr<Backend> backend_ = make_cpu_backend();
  Parameters parameters_;
  OpList training_;
  MemoryPlan plan_;
};

}  // namespace

std::size_t MemoryPlan::total() const {
  std::size_t bytes = 0;
  for (const MemoryPart& part : parts) bytes += part.bytes;
  return bytes;
}

MemoryPlan plan_memory(const Experiment& experiment, const Task& task, Reach reach) {
  return Planner(experiment, task).run(reach);
}

}  // namespace gnntrain
