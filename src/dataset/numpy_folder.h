// A graph as a folder of NumPy files:
//
//   edge_index.npy    integers, [2, E] or [E, 2]; it is streamed and never held whole
//   x.npy or x.npz    dense features, mapped if they are C-order float32 or float16; or a SciPy sparse matrix
//   y.npy             a class, a number or a row of flags for each node
//   train_idx.npy, val_idx.npy, test_idx.npy
//                     node numbers or masks; also named *_mask.npy, and valid_* for val_*
//
// Without any of the last three the split is left empty; with the first, either other may be missing.
#pragma once

#include <filesystem>

#include "dataset/dataset.h"
#include "dataset/numpy_features.h"

namespace gnntrain {

// Whether `path` is a folder that holds edge_index.npy.
bool is_numpy_folder(const std::filesystem::path& path);

// Every fault is a DataError. `undirected` adds reverse edges and merges repeats. `encoding` is left empty.
Dataset read_numpy_folder(const std::filesystem::path& folder, bool undirected,
                          FeatureUse use = FeatureUse::in_place, bool with_labels = true,
                          bool numeric_labels = false);

}  // namespace gnntrain
