// Files to a Dataset.
#pragma once

#include <map>
#include <string>

#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "encode/encoding.h"
#include "table/string_index.h"

namespace gnntrain {

// Makes data that was read for a trained model agree with it.

// Throws a DataError about `file` unless the types, relations and inputs are those of training.
void check_as_trained(const Encoding& found, const Encoding& saved, const std::string& file);

// Numbers the labels as the model's outputs are, and after those any classes that it does not have. Throws
// DataError if the labels are of another kind than in training.
void use_trained_classes(Dataset& dataset, const Encoding& saved);

void warn_of_new_class(std::string_view name);

// Finds a model's class by its name, or else by its value: one program writes true and 2, another True
// and 2.0.
class TrainedClasses {
 public:
  explicit TrainedClasses(std::span<const std::string> names);
  std::size_t size() const { return names_.size(); }
  std::uint32_t find(std::string_view name) const;  // Or StringIndex::kAbsent.

 private:
  StringIndex names_;
  std::map<double, std::uint32_t> by_value_;
};

// Reads and prepares what the request names. Nothing in the result depends on a seed or on the number of
// threads: its split is the data's own, or else empty. Throws ConfigError as `validate` does, and DataError
// for a fault in the data.
Dataset import_data(const DataRequest& data);

// Warns of classes whose names differ only in case, outer spaces or a closing full stop.
void warn_of_look_alikes(const std::vector<std::string>& classes);

}  // namespace gnntrain
