#pragma once

#include <string>

#include "dataset/encoding.h"

namespace gnntrain {

// Makes of new values the part that a model was trained on: dense or sparse as that was, and scaled by the
// same amounts. Throws a DataError about `file` if they have another width.
FeaturePart part_as_saved(NodeFeatures values, const PartEncoding& saved, const std::string& file);

// The part of `saved` that came from a matrix and not from columns; null if there is none.
const PartEncoding* saved_matrix(const TypeEncoding& saved);

}  // namespace gnntrain
