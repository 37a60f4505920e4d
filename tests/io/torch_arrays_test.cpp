#include "io/torch_arrays.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "support/errors.h"
#include "support/scratch_folder.h"
#include "support/torch_files.h"

namespace gnntrain::testing {
namespace {

std::string fault_of(const std::string& bytes) {
  const ScratchFolder folder;
  return error_text<DataError>([&] { TorchArrays(folder.write("a.pt", bytes)).array("a"); });
}

}  // namespace

TEST_CASE(
    "arrays are read from both of torch.save's formats, from inner dictionaries, and through the memo") {
  const ScratchFolder folder;
  const std::string content =
      pickled_dictionary({{"a", pickled_array({1, 200, 70'000, 255}, {2, 2}, true) + "q\x07"},
                          {"inner", pickled_dictionary({{"same", "h\x07"}})}});
  for (const bool as_zip : {false, true}) {
    const TorchArrays arrays(folder.write("a.pt", torch_file(content, as_zip)));
    CHECK_FALSE(arrays.has("same"));
    for (const char* key : {"a", "inner/same"}) {
      const NpyArray array = arrays.array(key);
      CHECK(array.shape() == std::vector<std::size_t>{2, 2});
      CHECK(array.header().fortran_order);
      CHECK(std::ranges::equal(array.read_all<std::uint64_t>(), std::vector{1U, 200U, 70'000U, 255U}));
    }
  }
}

TEST_CASE("a pickle that names anything but what rebuilds an array is refused by that name") {
  for (const char* name :
       {"os\nsystem", "torch._utils\n_rebuild_tensor_v2", "numpy\nload", "builtins\neval"}) {
    std::string dotted = name;
    std::ranges::replace(dotted, '\n', '.');
    const std::string call = 'c' + std::string(name) + '\n' + pickled_text("x") + "\x85R";
    CHECK(contains(fault_of(torch_file(pickled_dictionary({{"a", call}}))), dotted));
  }
  CHECK(contains(fault_of(torch_file(pickled_text("os") + pickled_text("system") + "\x93")), "opcode 0x93"));
}

TEST_CASE("a pickle that is cut short, damaged, endless or circular is a fault in the data") {
  const std::string content = pickled_dictionary({{"a", pickled_array({1, 2, 3})}});
  const std::string whole = torch_file(content);
  for (std::size_t length = 0; length + 4 < whole.size(); ++length)
    CHECK(contains(fault_of(whole.substr(0, length)), "cut short"));
  CHECK(contains(fault_of(torch_file(pickled_dictionary({{"a", pickled_array({1, 2, 3}, {1'000'000'000})}}))),
                 "a.pt[a]"));
  CHECK(contains(fault_of(torch_file(pickled_dictionary({{"b", pickled_array({1})}}))),
                 "no array 'a', only [b]"));
  CHECK(contains(fault_of(torch_file("}q\x01" + pickled_text("a") + "h\x01s")), "damaged"));
  CHECK(contains(fault_of(torch_file("h\x05")), "damaged"));
  CHECK(contains(fault_of(torch_file('N' + std::string(1'000'000, '\x85'))), "far more"));
  CHECK(contains(fault_of(archive_bytes(ArchiveKind::zip, {{"a/other", content}})), "no data.pkl"));
}

}  // namespace gnntrain::testing
