#include "dataset/load.h"

#include "dataset/import.h"
#include "dataset/random_split.h"

namespace gnntrain {

Dataset load_dataset(const DataConfig& data, std::uint64_t seed, const DataUse& use) {
  Dataset dataset = import_data({data, use});
  Split& split = dataset.split;
  if (use.needs_labels && split.train.empty() && split.val.empty() && split.test.empty()) {
    const NodeIds& ids = dataset.ids[dataset.labelled_type];
    split = random_split(dataset.labels, data.split.value_or(SplitConfig()), seed,
                         [&](NodeId node) { return ids[node]; });
  }
  return dataset;
}

}  // namespace gnntrain
