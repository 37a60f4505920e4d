#include "io/safetensors.h"

#include <doctest/doctest.h>

#include "io/file.h"
#include "support/errors.h"
#include "support/scratch_folder.h"
#include "support/test_data.h"

namespace gnntrain {
namespace {

using testing::contains;
using testing::ScratchFolder;

Tensors example() {
  return {{"a.weight", {{1, 3}, std::vector<float>{1, -2, 0.5}}},
          {"empty", {{0, 4}, std::vector<float>()}},
          {"loss", {{}, std::vector<double>{0.1}}},
          {"steps", {{2}, std::vector<std::int64_t>{-1, std::int64_t{1} << 40}}}};
}

std::string file_of(const std::string& header, const std::string& data) {
  const std::uint64_t length = header.size();
  return std::string(bytes_of(std::span(&length, 1))) + header + data;
}

std::string refusal(const std::string& bytes) {
  const ScratchFolder folder;
  return testing::error_text<DataError>([&] { read_safetensors(folder.write("model", bytes)); });
}

TEST_CASE("tensors of every type and rank survive writing and reading") {
  const ScratchFolder folder;
  write_safetensors(folder / "model", example(), {{"format", "1"}});
  CHECK(read_safetensors(folder / "model") == example());
  CHECK(contains(folder.read("model"), R"("__metadata__":{"format":"1"})"));
}

TEST_CASE("a safetensors file has a padded header and its wide elements first") {
  const ScratchFolder folder;
  write_safetensors(folder / "model",
                    {{"a", {{1}, std::vector<float>{2}}}, {"bb", {{1}, std::vector<std::int64_t>{7}}}});
  CHECK(folder.read("model") == file_of(R"({"a":{"data_offsets":[8,12],"dtype":"F32","shape":[1]},)"
                                        R"("bb":{"data_offsets":[0,8],"dtype":"I64","shape":[1]}}   )",
                                        std::string("\7\0\0\0\0\0\0\0\0\0\0\x40", 12)));
}

TEST_CASE("a tensor that does not fit its shape is not written") {
  const ScratchFolder folder;
  CHECK_THROWS_AS(write_safetensors(folder / "model", {{"a", {{2}, std::vector<float>{1}}}}),
                  std::logic_error);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a safetensors file cut at any byte is refused") {
  const ScratchFolder folder;
  write_safetensors(folder / "model", example());
  const std::string whole = folder.read("model");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK(contains(refusal(whole.substr(0, size)), "model: error: this is not a valid safetensors file"));
  }
}

TEST_CASE("a safetensors header must account for every byte exactly once") {
  const auto with_entry = [](const std::string& entry) {
    return refusal(file_of(R"({"a":)" + entry + "}", "1234"));
  };
  CHECK(contains(with_entry(R"({"dtype":"F32","shape":[2],"data_offsets":[0,4]})"), "do not fit its shape"));
  CHECK(contains(with_entry(R"({"dtype":"F32","shape":[4611686018427387905],"data_offsets":[0,4]})"),
                 "do not fit its shape"));
  CHECK(contains(with_entry(R"({"dtype":"F32","shape":[1],"data_offsets":[4,8]})"), "follows a gap"));
  CHECK(contains(with_entry(R"({"dtype":"F32","shape":[0],"data_offsets":[0,0]})"),
                 "take 0 bytes, but 4 follow"));
  CHECK(contains(with_entry(R"({"dtype":"F32","shape":[-1],"data_offsets":[0,4]})"), "no valid shape"));
  CHECK(contains(with_entry(R"({"dtype":"I16","shape":[2],"data_offsets":[0,4]})"), "has the type I16"));
  CHECK(contains(with_entry("3"), "no valid dtype"));
  const std::string entry = R"({"dtype":"F32","shape":[1],"data_offsets":[0,4]})";
  CHECK(contains(with_entry(entry + R"(,"b":)" + entry), "overlaps another"));
  CHECK(contains(with_entry(entry + R"(,"__metadata__":{"n":1})"), "metadata are not all strings"));
  CHECK(contains(refusal(file_of("[]", "")), "not a JSON object"));
}

TEST_CASE("float16 and bfloat16 are widened") {
  const ScratchFolder folder;
  const std::vector<std::uint16_t> bits = {0x3C00, 0xC100, 0x3F80, 0xC020};
  const std::string header = R"({"a":{"dtype":"F16","shape":[2],"data_offsets":[0,4]},)"
                             R"("b":{"dtype":"BF16","shape":[2],"data_offsets":[4,8]}})";
  const Tensor both = {{2}, std::vector<float>{1, -2.5}};
  CHECK(read_safetensors(folder.write("model", file_of(header, std::string(bytes_of(std::span(bits)))))) ==
        Tensors{{"a", both}, {"b", both}});
}

TEST_CASE("a file from Python's safetensors is read" * testing::needs_test_data()) {
  const Tensors tensors = read_safetensors(testing::test_data("golden/sage_mean.safetensors"));
  CHECK(tensors.at("x").shape == std::vector<std::size_t>{41, 13});
  CHECK(std::get<std::vector<std::int64_t>>(tensors.at("edge_index").values).size() == 2 * 138);
  CHECK(std::get<std::vector<double>>(tensors.at("out").values).size() == 41 * 7);
}

}  // namespace
}  // namespace gnntrain
