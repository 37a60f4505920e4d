// The bytes of what `torch.save` makes of a dictionary of NumPy arrays, for tests to write.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "io/file.h"
#include "support/archive_files.h"

namespace gnntrain::testing {

inline std::string pickled_number(std::size_t number, char opcode = 'J') {
  const auto low = static_cast<std::uint32_t>(number);
  return opcode + std::string(bytes_of(std::span(&low, 1)));
}

inline std::string pickled_text(const std::string& text) { return pickled_number(text.size(), 'X') + text; }

// Without a shape, it has one axis.
inline std::string pickled_array(const std::vector<std::int64_t>& values, std::vector<std::size_t> shape = {},
                                 bool fortran_order = false) {
  if (shape.empty()) shape = {values.size()};
  std::string text;
  for (const unsigned char byte : bytes_of<std::int64_t>(values)) {
    if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  std::string pickle = "cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\n\x85R(K\x01(";
  for (const std::size_t length : shape) pickle += pickled_number(length);
  return pickle + "tcnumpy\ndtype\n" + pickled_text("i8") + "\x89\x88\x87R(K\x03" + pickled_text("<") +
         "NNNtb" + (fortran_order ? "\x88" : "\x89") + "c_codecs\nencode\n" + pickled_text(text) +
         pickled_text("latin1") + "\x86Rtb";
}

using PickledItems = std::vector<std::pair<std::string, std::string>>;

inline std::string pickled_dictionary(const PickledItems& items) {
  std::string pickle = "}(";
  for (const auto& [key, value] : items) pickle += pickled_text(key) + value;
  return pickle + 'u';
}

inline std::string torch_file(const std::string& content, bool as_zip = false) {
  const std::string pickle = "\x80\x02" + content + '.';
  if (as_zip)
    return archive_bytes(ArchiveKind::stored_zip, {{"once/version", "3\n"}, {"once/data.pkl", pickle}});
  return "\x80\x02\x8a\x01\x6c.\x80\x02M\xe9\x03.\x80\x02}." + pickle + "\x80\x02].";
}

}  // namespace gnntrain::testing
