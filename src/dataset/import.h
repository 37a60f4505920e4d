// Files to a Dataset.
#pragma once

#include <string>

#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "encode/encoding.h"

namespace gnntrain {

// Makes data that was read for a trained model agree with it.

// Throws a DataError about `file` unless the types, relations and inputs are those of training.
void check_as_trained(const Encoding& found, const Encoding& saved, const std::string& file);

// Numbers the labels as the model's outputs are, and after those any classes that it does not have. Throws
// DataError if the labels are of another kind than in training.
void use_trained_classes(Dataset& dataset, const Encoding& saved);

void warn_of_new_class(std::string_view name);

// Reads and prepares what the request names. Nothing in the result depends on a seed or on the number of
// threads: its split is the data's own, or else empty. Throws ConfigError as `validate` does, and DataError
// for a fault in the data.
Dataset import_data(const DataRequest& data);

// Warns of classes whose names differ only in case, outer spaces or a closing full stop.
void warn_of_look_alikes(const std::vector<std::string>& classes);

}  // namespace gnntrain
