// Node features from NumPy's and SciPy's files. Every fault, such as a value that is not finite, is a
// DataError; rows and columns in its message count from 0, as NumPy's do.
#pragma once

#include <cstddef>
#include <string>

#include "dataset/edge_features.h"
#include "graph/features.h"
#include "io/npy.h"
#include "io/npz.h"

namespace gnntrain {

// What will become of dense features that are mapped. `copied` is for those about to be normalised or
// stored as float16: their pages are let go as soon as they are checked. With `unread`, checking them is left
// to the caller.
enum class FeatureUse { in_place, copied, unread };

// Returns the width, if the header promises numbers of shape [nodes, width] or [nodes]. Reads no value.
std::size_t check_dense_features(const NpyArray& array, std::size_t nodes);

// C-order float32 or float16 is used where it lies; any other numbers become float32.
DenseFeatures read_dense_features(const NpyArray& array, std::size_t nodes, FeatureUse use);

// Those of a relation's edges, as `edge_matrix` has them.
EncodedEdges read_edge_array_features(const NpyArray& array, const std::string& relation, std::size_t edges,
                                      const DataRequest& data);

// A matrix in CSR, CSC or COO form, as scipy.sparse.save_npz writes it. Repeated entries add up.
SparseFeatures read_sparse_features(const NpzFile& file, std::size_t nodes);

// The same for a CSR matrix among other arrays: `prefix` starts the keys data, indices, indptr and shape.
SparseFeatures read_csr_matrix(const NpzFile& file, const std::string& prefix, std::size_t nodes);

}  // namespace gnntrain
