#include "dataset/formats/numpy_features.h"

#include <doctest/doctest.h>

#include <cmath>
#include <map>

#include "support/errors.h"
#include "support/numpy_files.h"
#include "support/scratch_folder.h"
#include "support/values.h"

namespace gnntrain {
namespace {

using testing::contains;
using testing::error_text;
using testing::npy;
using testing::npy_floats;
using testing::npy_integers;
using testing::ScratchFolder;
using testing::values_of;
using Floats = std::vector<float>;
using Members = std::map<std::string, std::string>;

DenseFeatures read_dense(const std::string& bytes, std::size_t nodes = 2,
                         FeatureUse use = FeatureUse::in_place) {
  const ScratchFolder folder;
  return read_dense_features(NpyArray(folder.write("x.npy", bytes)), nodes, use);
}

std::string dense_refusal(const std::string& bytes, std::size_t nodes = 2) {
  return error_text<DataError>([&] { read_dense(bytes, nodes); });
}

std::string format(const std::string& name) { return npy<char>("|S3", {name.begin(), name.end()}, {1}); }

// The matrix [[1, 0, 2], [0, 0, 3]] as CSR, with `changes` to its arrays.
SparseFeatures read_sparse(Members changes) {
  changes.insert({{"format", format("csr")},
                  {"shape", npy_integers({2, 3})},
                  {"indptr", npy_integers({0, 2, 3})},
                  {"indices", npy<std::int32_t>("<i4", {0, 2, 2})},
                  {"data", npy_floats({1, 2, 3})}});
  const ScratchFolder folder;
  return read_sparse_features(NpzFile(folder.write("x.npz", testing::npz({changes.begin(), changes.end()}))),
                              2);
}

std::string sparse_refusal(const Members& changes) {
  return error_text<DataError>([&] { read_sparse(changes); });
}

TEST_CASE("dense features of any dtype and order become the same rows") {
  for (const std::string& bytes :
       {npy_floats({1, 2, 3, 4, 5, 6}, {2, 3}), npy<double>("<f8", {1, 2, 3, 4, 5, 6}, {2, 3}),
        npy<std::uint8_t>("|u1", {1, 2, 3, 4, 5, 6}, {2, 3}),
        npy<float>("<f4", {1, 4, 2, 5, 3, 6}, {2, 3}, true)}) {
    for (const FeatureUse use : {FeatureUse::in_place, FeatureUse::copied}) {
      const DenseFeatures dense = read_dense(bytes, 2, use);
      CHECK(dense.width == 3);
      CHECK(values_of(dense.floats) == Floats{1, 2, 3, 4, 5, 6});
    }
  }
  CHECK(read_dense(npy_floats({1, 2})).width == 1);
}

TEST_CASE("float16 features stay float16") {
  const DenseFeatures dense = read_dense(npy<Half>("<f2", {to_half(1), to_half(-2)}, {2, 1}));
  CHECK(dense.floats.empty());
  REQUIRE(dense.halves.size() == 2);
  CHECK(to_float(dense.halves[1]) == -2);
}

TEST_CASE("a dense feature that is not finite stops with file, row and column") {
  CHECK(contains(dense_refusal(npy_floats({1, 2, 3, 4, 5, NAN}, {2, 3})),
                 "x.npy: error: row 1, column 2 is nan"));
  CHECK(contains(dense_refusal(npy<float>("<f4", {1, 2, -INFINITY, 4, 5, 6}, {2, 3}, true)),
                 "row 0, column 1 is -inf"));
  CHECK(contains(dense_refusal(npy<double>("<f8", {1, 1e300})), "row 1, column 0 is 1e+300"));
  CHECK(contains(dense_refusal(npy<Half>("<f2", {to_half(1), to_half(INFINITY)})), "row 1, column 0 is inf"));
  Floats large(5'000'000, 3e38F);
  large[2'500'003] = large.back() = NAN;
  CHECK(contains(dense_refusal(npy_floats(large, {500'000, 10}), 500'000), "row 250000, column 3 is nan"));
}

TEST_CASE("dense features of the wrong shape or type are refused") {
  CHECK(contains(dense_refusal(npy_floats({1, 2, 3})), "3 rows of features, but 2 labels"));
  CHECK(contains(dense_refusal(npy_floats({}, {2, 0})), "0 columns"));
  CHECK(contains(dense_refusal(npy_floats({1, 2}, {2, 1, 1})), "float32 of shape [2, 1, 1]"));
  CHECK(contains(dense_refusal(npy<char>("|S1", {'a', 'b'})), "the features are text"));
}

TEST_CASE("CSR, CSC and COO give the same sorted rows, and repeated entries add up") {
  for (const Members& changes :
       {Members(), Members{{"indices", npy_integers({2, 0, 2})}, {"data", npy<double>("<f8", {2, 1, 3})}},
        Members{{"format", format("csc")},
                {"indptr", npy_integers({0, 1, 1, 3})},
                {"indices", npy_integers({0, 0, 1})}},
        Members{{"format", format("coo")},
                {"row", npy_integers({1, 0, 0, 1})},
                {"col", npy_integers({2, 2, 0, 2})},
                {"data", npy_integers({1, 2, 1, 2})}}}) {
    const SparseFeatures sparse = read_sparse(changes);
    CHECK(sparse.width == 3);
    CHECK(values_of(sparse.offsets) == std::vector<std::uint64_t>{0, 2, 3});
    CHECK(values_of(sparse.columns) == std::vector<std::uint32_t>{0, 2, 2});
    CHECK(values_of(sparse.values) == Floats{1, 2, 3});
  }
}

TEST_CASE("a sparse matrix may be all zeros") {
  const SparseFeatures sparse = read_sparse(
      {{"indptr", npy_integers({0, 0, 0})}, {"indices", npy_integers({})}, {"data", npy_floats({})}});
  CHECK(values_of(sparse.offsets) == std::vector<std::uint64_t>{0, 0, 0});
}

TEST_CASE("a sparse feature that is not finite stops with file, row and column") {
  CHECK(
      contains(sparse_refusal({{"data", npy_floats({1, 2, NAN})}}), "x.npz: error: row 1, column 2 is nan"));
}

TEST_CASE("an inconsistent sparse matrix is refused") {
  CHECK(contains(sparse_refusal({{"indices", npy_integers({0, 3, 2})}}),
                 "x.npz[indices]: error: entry 1 is 3"));
  CHECK(contains(sparse_refusal({{"indices", npy_integers({0, -1, 2})}}), "entry 1 is -1"));
  CHECK(contains(sparse_refusal({{"indices", npy_integers({0, 2})}}), "expected 3 integers"));
  CHECK(contains(sparse_refusal({{"indptr", npy_integers({0, 4, 3})}}), "do not ascend"));
  CHECK(contains(sparse_refusal({{"indptr", npy_integers({0, 1, 2})}}), "do not ascend"));
  CHECK(contains(sparse_refusal({{"shape", npy_integers({5, 3})}}), "5 rows of features, but 2 labels"));
  CHECK(contains(sparse_refusal({{"format", format("dia")}}), "the sparse format is 'dia'"));
}

TEST_CASE("a dense array in a .npz file is told apart from a sparse matrix") {
  const ScratchFolder folder;
  const NpzFile file(folder.write("x.npz", testing::npz({{"arr_0", npy_floats({1, 2})}})));
  CHECK(contains(error_text<DataError>([&] { read_sparse_features(file, 2); }), "not a SciPy sparse matrix"));
}

}  // namespace
}  // namespace gnntrain
