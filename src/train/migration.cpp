#include "train/migration.h"

#include "dataset/encoding.h"
#include "io/file.h"
#include "nn/layers/layer.h"
#include "train/run_folder.h"

namespace gnntrain {

// A saved config spells out every key that its release had.
bool needs_migration(const Experiment& saved) { return !saved.model.origin.has("scale_sums"); }

void migrate(Experiment& experiment, const std::filesystem::path& folder) {
  const std::filesystem::path file = encoding_path(folder);
  const Encoding encoding = parse_encoding(MappedFile(file).text(), file.string());
  ModelConfig& model = experiment.model;
  model.scale_sums = false;
  if (!encoding.relations.empty() && layer_type(model).attends) model.self_loops = false;
  if (!experiment.task.positive_class && encoding.label_kind == LabelKind::one_class &&
      encoding.classes.size() == 2)
    experiment.task.positive_class = encoding.classes[1];
}

}  // namespace gnntrain
