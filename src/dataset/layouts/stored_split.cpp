#include "dataset/layouts/stored_split.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

namespace gnntrain {
namespace {

const char* name_of(Side side) {
  return side == Side::train ? "training" : side == Side::val ? "validation" : "test";
}

}  // namespace

std::optional<std::size_t> pick_split(const DataRequest& data, std::size_t count, const std::string& file) {
  if (!data.use.needs_labels) return std::nullopt;
  if (!data.split) return count == 0 ? std::nullopt : std::optional<std::size_t>(0);
  const auto index = data.split->index;
  if (!index || *index < count) return index;
  if (count == 0) {
    throw DataError({file}, "data.split.index is set, but this data has no split of its own",
                    "remove data.split.index to get a random split");
  }
  throw DataError({file},
                  fmt::format("data.split.index is {}, but this data has {} split{}", *index, count,
                              count == 1 ? "" : "s"),
                  count == 1 ? "remove data.split.index" : fmt::format("choose from 0 to {}", count - 1));
}

void SplitBuilder::add(NodeId node, Side side, FunctionRef<Place()> place) {
  if (sides_[node] != Side::none && sides_[node] != side) {
    throw DataError(place(),
                    fmt::format("the node {} is in both the {} and the {} split", quote(stored_.id(node)),
                                name_of(sides_[node]), name_of(side)),
                    "put each node on one side of the split at most");
  }
  sides_[node] = side;
}

Split SplitBuilder::finish(const std::string& file) const {
  Split split;
  std::size_t dropped = 0;
  for (NodeId node = 0; node < sides_.size(); ++node) {
    const Side side = sides_[node];
    if (side == Side::none) continue;
    if (stored_.labels[node] == kUnlabelled) {
      ++dropped;
    } else {
      (side == Side::train ? split.train : side == Side::val ? split.val : split.test).push_back(node);
    }
  }
  if (dropped > 0) spdlog::warn("{}: left {} of the split's nodes out for having no label", file, dropped);
  if (split.train.empty()) {
    throw DataError({file}, "the training split has no labelled node",
                    "add some, or set data.split.train to get a random split");
  }
  return split;
}

}  // namespace gnntrain
