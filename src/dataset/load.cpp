#include "dataset/load.h"

#include "dataset/cache.h"
#include "dataset/class_names.h"
#include "dataset/link_split.h"
#include "dataset/random_split.h"
#include "dataset/rows/load_rows.h"
#include "dataset/rows/rows.h"
#include "dataset/target_scale.h"
#include "dataset/trained_on.h"
#include "io/mappings.h"

namespace gnntrain {

Dataset load_dataset(const DataConfig& data, std::uint64_t seed, const DataUse& use) {
  const DataRequest request = {data, use};
  if (data.rows) return load_rows(request, seed);
  Dataset dataset = import_cached(request, CacheCheck::header).dataset;
  add_split(dataset, request, seed);
  return dataset;
}

void add_split(Dataset& dataset, const DataRequest& data, std::uint64_t seed) {
  if (data.use.for_links) return split_links(dataset, data, seed);
  if (data.use.saved == nullptr) warn_of_look_alikes(dataset.classes);
  Split& split = dataset.split;
  if (data.use.needs_labels && split.train.empty() && split.val.empty() && split.test.empty()) {
    const NodeIds& ids = dataset.ids[dataset.labelled_type];
    split = random_split(dataset.labels, data.split.value_or(SplitConfig()), seed,
                         [&](NodeId node) { return ids[node]; });
  }
  if (data.use.trained_on != nullptr) leave_out_nodes(dataset, *data.use.trained_on);
  if (data.use.saved != nullptr)
    std::erase_if(split.train,
                  [&](NodeId node) { return dataset.labels[node] >= std::ssize(dataset.classes); });
  if (dataset.targets.kind == LabelKind::number) scale_targets(dataset, data);
}

void check_files_unchanged(const Dataset& dataset) {
  check_mapped_files();
  if (dataset.rows) dataset.rows->source.check_unchanged();
}

}  // namespace gnntrain
