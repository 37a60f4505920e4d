// Makes data that was read for a trained model agree with it.
#pragma once

#include <string>

#include "dataset/dataset.h"
#include "dataset/encoding.h"

namespace gnntrain {

// Throws a DataError about `file` unless the types, relations and inputs are those of training.
void check_as_trained(const Encoding& found, const Encoding& saved, const std::string& file);

// Numbers the labels as the model's outputs are, and after those any classes that it does not have. Throws
// DataError if the labels are of another kind than in training.
void use_trained_classes(Dataset& dataset, const Encoding& saved);

void warn_of_new_class(std::string_view name);

}  // namespace gnntrain
