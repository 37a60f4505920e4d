#pragma once

#include <string>

#include "config/config.h"
#include "config/section.h"

namespace gnntrain::config {

// The value of `member`, a part of `key`, as one line of YAML. Paths are printed as they stand.
std::string inline_yaml(const Binding& member, const Key& key);

// What `to_yaml` gives for `root`, as JSON. It reads back as the same config.
std::string to_json(const Binding& root, const OpenKeys& open = {});

}  // namespace gnntrain::config
