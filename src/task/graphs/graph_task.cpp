#include "task/graphs/graph_task.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <numeric>

#include "base/number_text.h"
#include "graph/subgraph.h"
#include "nn/layers/layer.h"
#include "nn/ops/ops.h"
#include "sample/pack.h"
#include "task/example_steps.h"
#include "task/held_labels.h"
#include "task/nodes/node_task.h"

namespace gnntrain {
namespace {

// Each type of node is pooled by itself, and the results are added up.
ValueId add_pooling(OpList& list, const ModelConfig& config, const ModelShape& shape) {
  std::vector<ValueId> pools;
  for (const std::size_t type : shape.vector_types)
    pools.push_back(add_pick(list, type, list.outputs[type], config.pool == Reduction::max));
  return pools.size() == 1 ? pools[0] : add_sum(list, 0, std::move(pools), {});
}

ValueId add_graph_head(OpList& list, const ModelConfig& config, const ModelShape& shape) {
  const LayerInput pooled = {.dense = add_pooling(list, config, shape), .dense_width = config.hidden};
  const ValueId scores = add_affine(list, "head", 0, pooled, shape.outputs, {});
  LayerInput own = {.dense_width = shape.own.dense_width, .sparse_width = shape.own.sparse_width};
  if (own.width() == 0) return scores;
  std::vector<ValueId> terms = {scores};
  const auto weight = [&](const char* name, std::size_t rows) {
    return list.parameters->matrix(name, rows, shape.outputs, 0);
  };
  if (own.dense_width > 0)
    terms.push_back(add_linear(list, 0,
                               {{list.add_value(0, own.dense_width, false, Value::Source::features),
                                 weight("head.numbers.weight", own.dense_width)}},
                               {}));
  if (own.sparse_width > 0)
    terms.push_back(add_bag(list, 0, weight("head.words.weight", own.sparse_width), false, {}));
  return add_sum(list, 0, std::move(terms), {});
}

class GraphBatchMaker final : public ExampleBatchMaker {
 public:
  GraphBatchMaker(const Task& task, Reduction pool, const ExampleSteps& steps, const Sampling& sampling,
                  const FeatureGatherer& gatherer)
      : ExampleBatchMaker(task, steps, sampling, gatherer), pool_(pool) {}

  const Neighborhood& sample(std::uint64_t step) override {
    take_examples(step);
    sampler().begin();
    places_.resize(members().size());
    for (std::size_t type = 0; type < members().size(); ++type) {
      places_[type].clear();
      for (const NodeId graph : examples())
        std::ranges::copy(members()[type].of(graph), std::back_inserter(places_[type]));
      sampler().add_targets(type, places_[type], kAlways);
    }
    return draw(step);
  }

 private:
  const std::vector<WholeGraphs::Members>& members() const { return dataset().graphs.members; }

  void add_examples(Batch& batch) override {
    BatchBuffer& buffer = batch.buffer;
    batch.roles.clear();
    for (std::size_t type = 0; type < members().size(); ++type) {
      const std::size_t count = places_[type].size();
      const SparseSlices picks = {buffer.add<std::uint32_t>(examples().size() + 1),
                                  buffer.add<std::uint32_t>(count), buffer.add<float>(count)};
      std::ranges::copy(places_[type], buffer.host(picks.columns).begin());
      std::uint32_t* offset = buffer.host(picks.offsets).data();
      *offset = 0;
      for (const NodeId graph : examples()) {
        const std::uint32_t size = low_word(members()[type].of(graph).size());
        std::ranges::fill(buffer.host(picks.weights).subspan(*offset, size),
                          pool_ == Reduction::mean && size > 0 ? 1 / static_cast<float>(size) : 1);
        offset[1] = *offset + size;
        ++offset;
      }
      add_role(picks, type, batch);
    }
    add_rows(features_, batch);
  }

  Reduction pool_;
  FeatureStore features_{dataset().graphs.features};
  std::vector<std::vector<NodeId>> places_;  // For each type, those of the graphs' nodes in the batch.
};

// The sums over thousands of nodes are too large for training to bring under control.
Reduction pool_for(const ModelConfig& model, const Dataset& dataset) {
  constexpr std::size_t kMostSummed = 64;
  const bool are_large = dataset.graph.node_count() > kMostSummed * dataset.graphs.count();
  return are_large && model.pool == Reduction::sum && !model.origin.has("pool") ? Reduction::mean
                                                                                : model.pool;
}

// Of different nodes. Neither the direction of an edge nor its copies change it.
std::size_t count_linked_pairs(const Dataset& dataset, NodeId graph) {
  using TypedNode = std::pair<std::size_t, NodeId>;
  std::vector<std::pair<TypedNode, TypedNode>> pairs;
  for (std::size_t place = 0; place < dataset.graph.relations().size(); ++place) {
    const Relation& relation = dataset.graph.relations()[place];
    const Adjacency adjacency = dataset.graph.adjacency(place);
    for (const NodeId node : dataset.graphs.members[relation.target_type].of(graph)) {
      const TypedNode target = {relation.target_type, node};
      for (const NodeId neighbor : adjacency.neighbors(node)) {
        const TypedNode source = {relation.source_type, neighbor};
        if (source != target) pairs.emplace_back(std::min(source, target), std::max(source, target));
      }
    }
  }
  std::ranges::sort(pairs);
  return pairs.size() - std::ranges::unique(pairs).size();
}

std::int64_t hashed_key(const std::string& text) {
  return std::bit_cast<std::int64_t>(XXH3_64bits(text.data(), text.size()));
}

class GraphTask final : public Task {
 public:
  GraphTask(const TaskRequest& request, Dataset imported)
      : Task(request, std::move(imported)),
        pool_(pool_for(request.model, dataset())),
        own_columns_(graphs().features) {
    if (request.model.hops() == 0) GraphTask::refresh(request);
    dataset().labelled_type = dataset().graph.relations()[0].target_type;
    if (request.trained_on != nullptr)
      leave_out_seen(dataset().split, "graphs", [&](NodeId graph) {
        return request.trained_on->has(key_of(graph)) || request.trained_on->has(key_by_edges(graph));
      });
  }

  std::size_t count(Split split) const override { return dataset().split.on(split).size(); }
  std::vector<double> class_counts() const override { return count_classes(dataset()); }
  // A few dozen graphs give an accuracy too coarse to pick an epoch by.
  Metric usual_metric() const override {
    return problem() == Problem::two_classes ? Metric::auc : Task::usual_metric();
  }

  void settle(TaskConfig& /*task*/, ModelConfig& model, SamplerConfig& /*sampler*/) const override {
    model.pool = pool_;
  }

  ExampleTraits traits() const override {
    return {.nodes = divide_up(dataset().graph.node_count(), graphs().count()),
            .own_bytes = graphs().features.dense.width * sizeof(float)};
  }

  DataCounts counts() const override {
    DataCounts data = Task::counts();
    data.examples = counted(graphs().count(), "graph");
    return data;
  }

  ModelShape shape() const override {
    ModelShape shape = Task::shape();
    shape.add_pooling = add_pooling;
    shape.add_head = add_graph_head;
    shape.vector_types.resize(shape.inputs.size());
    std::iota(shape.vector_types.begin(), shape.vector_types.end(), 0);
    const auto& [dense, sparse, embedding] = graphs().features;
    shape.own = {.dense_width = dense.width,
                 .sparse_width = sparse.width,
                 .words_in_a_row = divide_up(sparse.values.size(), graphs().count())};
    shape.allows_pushdown = false;
    shape.is_closed = true;
    return shape;
  }

  TrainingBatches training_batches(const Schedule& schedule, std::uint64_t /*first*/,
                                   std::uint64_t /*end*/) const override {
    return {new_maker({.listed = dataset().split.train, .schedule = schedule})};
  }

  Evaluator evaluator(Predictor& predictor, Split split, std::size_t /*kept_bytes*/) const override {
    return [this, &predictor, split] {
      const ExampleSteps steps = ExampleSteps::held_out(*this, split, scored_at_once());
      return score_steps(*this, predictor, answers_of(*this, dataset().split.on(split)), steps,
                         new_maker(steps));
    };
  }

  std::string predict(Predictor& predictor, const DataConfig& /*data*/,
                      const PredictionOptions& options) const override {
    std::vector<NodeId> all(graphs().count());
    std::iota(all.begin(), all.end(), 0);
    return write(predictor, all, options);
  }

  Responder responder(Predictor& predictor, const DataConfig& data,
                      const PredictionOptions& /*options*/) const override {
    const std::string* column =
        data.graphs && data.graphs->id ? std::get_if<std::string>(&*data.graphs->id) : nullptr;
    return {{column != nullptr ? *column : "graph"},
            [ids = std::make_shared<IdIndex>(index())](const Query& query) {
              allow_only(query, {});
              return Pick{ids->find(query.id)};
            },
            [this, &predictor](std::span<const Pick> picks, const PredictionOptions& options) {
              return write(predictor, examples_of(picks), options);
            }};
  }

  void write_examples(ExampleFile& file) const override {
    write_labelled(
        dataset(), {"id"}, [&](NodeId graph) { return std::vector{graphs().ids[graph]}; }, file);
  }

  Subject subject(Predictor& /*predictor*/, const Query& query,
                  const PredictionOptions& /*options*/) const override {
    allow_only(query, {});
    const NodeId graph = index().find(query.id);
    Subject subject = {.row = graph, .outputs = [this, graph](Predictor& predictor) {
                         return outputs_of_one(
                             predictor,
                             new_maker({.listed = {&graph, 1}, .have_labels = false, .batch_size = 1}));
                       }};
    for (std::size_t type = 0; type < graphs().members.size(); ++type) {
      for (const NodeId node : graphs().members[type].of(graph)) subject.nodes.emplace_back(type, node);
    }
    return subject;
  }

  void change_own_column(const std::optional<ColumnChange>& change) override {
    dataset().graphs.features = change ? changed(own_columns_, *change) : own_columns_;
  }

  // A model that reads no edges is not told the degrees either.
  void refresh(const TaskRequest& request) override {
    Dataset& data = dataset();
    for (std::size_t type = 0; type < data.encoding.types.size(); ++type) {
      const std::vector<PartEncoding>& parts = data.encoding.types[type].parts;
      if (parts.empty() || parts[0].recipe.kind != PartKind::degree) continue;
      const std::vector<std::uint8_t> kept(data.graph.edge_count(), request.model.hops() > 0 ? 1 : 0);
      data.features[type] = degree_part(keep_edges(data.graph, kept), type).values;
    }
  }

  void add_training_examples(TrainedOn& trained_on) const override {
    Array<std::int64_t> keys;
    for (const NodeId graph : dataset().split.train) keys.push_back(key_of(graph));
    trained_on.add_keys(std::move(keys));
  }

  void survey(Survey& survey) const override {
    survey_graph_sizes(dataset(), survey);
    survey_labels(dataset(), "graph", survey);
  }

  Leaks find_leaks() const override { return find_graph_leaks(dataset()); }
  std::vector<MemoryPart> memory(const MemoryOutline& /*outline*/) const override { return {}; }

 private:
  const WholeGraphs& graphs() const { return dataset().graphs; }

  // As many as keep a step's values in a core's cache.
  std::size_t scored_at_once() const {
    constexpr std::size_t kNodes = 2048;
    return divide_up(kNodes, traits().nodes);
  }

  // Every layout numbers its graphs alike, so the id alone would not tell a new one.
  std::int64_t key_of(NodeId graph) const {
    return hashed_key(fmt::format("{}\n{} {} pairs", graphs().ids[graph],
                                  size_of_graph(dataset(), graph).nodes,
                                  count_linked_pairs(dataset(), graph)));
  }

  // Some stored records hold this key, which data.undirected changes.
  std::int64_t key_by_edges(NodeId graph) const {
    const auto [nodes, edges] = size_of_graph(dataset(), graph);
    return hashed_key(fmt::format("{}\n{} {}", graphs().ids[graph], nodes, edges));
  }

  IdIndex index() const {
    return {graphs().count(), "graph", [&](NodeId graph) { return graphs().ids[graph]; }};
  }

  std::string write(Predictor& predictor, std::span<const NodeId> listed,
                    const PredictionOptions& options) const {
    const ExampleSteps steps = {.listed = listed, .have_labels = false, .batch_size = scored_at_once()};
    write_steps(*this, predictor, options, steps, new_maker(steps),
                [&](NodeId graph) { return graphs().ids[graph]; });
    return fmt::format("the {} of {}", options.embeddings ? "embeddings" : "predictions",
                       counted(listed.size(), "graph"));
  }

  NewBatchMaker new_maker(const ExampleSteps& steps) const {
    return [this, steps](const Sampling& sampling, const FeatureGatherer& gatherer) {
      return std::make_unique<GraphBatchMaker>(*this, pool_, steps, sampling, gatherer);
    };
  }

  Reduction pool_;
  NodeFeatures own_columns_;  // As they were imported.
};

}  // namespace

GraphSize size_of_graph(const Dataset& dataset, NodeId graph) {
  GraphSize size;
  for (const WholeGraphs::Members& members : dataset.graphs.members) size.nodes += members.of(graph).size();
  for (std::size_t relation = 0; relation < dataset.graph.relations().size(); ++relation) {
    const Adjacency adjacency = dataset.graph.adjacency(relation);
    for (const NodeId node :
         dataset.graphs.members[dataset.graph.relations()[relation].target_type].of(graph))
      size.edges += adjacency.degree(node);
  }
  return size;
}

std::unique_ptr<Task> make_graph_task(const TaskRequest& request, Dataset dataset) {
  return std::make_unique<GraphTask>(request, std::move(dataset));
}

}  // namespace gnntrain
