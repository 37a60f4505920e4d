#pragma once

#include <optional>
#include <span>
#include <string>

#include "dataset/data_config.h"
#include "dataset/encoding.h"

namespace gnntrain {

struct TrainedOn;

// What the rest of a run asks of its data.
struct DataUse {
  std::optional<std::string>
      target;  // The node or edge type to predict for. Empty: the only one that could be.
  Place target_place;
  const Encoding* saved = nullptr;  // A trained model's, to be applied instead of fitting one.
  bool needs_labels = true;         // Otherwise labels and split may be missing, and are not returned.
  bool numeric_labels = false;      // For regression.
  bool log_labels = false;
  Place log_place;
  bool for_links = false;                 // `needs_labels` is then false.
  bool holds_out_links = true;            // Otherwise all are for training.
  bool draws_by_weight = false;           // Only then are a layout's edge weights read.
  bool checks_features = true;            // Otherwise a matrix that is used where it lies is not read.
  const TrainedOn* trained_on = nullptr;  // Of the weights at hand. None of these examples is held out.
};

// All that the readers go by.
struct DataRequest : DataConfig {
  DataUse use;

  // Null unless there is a saved encoding. Throws DataError if that has no such type.
  const TypeEncoding* saved_type(const std::string& name) const {
    return use.saved == nullptr ? nullptr : &use.saved->type(name);
  }
};

}  // namespace gnntrain
