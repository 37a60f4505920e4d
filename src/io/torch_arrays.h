// A file in which `torch.save` has stored a dictionary of NumPy arrays, in its legacy format or as a zip.
//
// The content is a pickle, which is a program. Nothing of it is run: its calls are only noted, it may name
// nothing but the four functions and types that rebuild an array, and the arrays are read from those notes.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/npy.h"

namespace gnntrain {

// Every fault is a DataError.
class TorchArrays {
 public:
  explicit TorchArrays(const std::filesystem::path& path);

  // An array in a dictionary within the dictionary has a key such as "train/edge".
  bool has(const std::string& key) const { return arrays_.contains(key); }
  NpyArray array(const std::string& key) const;

  // What the pickle says of one. `text` has a character for each byte.
  struct Stored {
    std::string type;
    std::vector<std::size_t> shape;
    bool fortran_order = false;
    std::string_view text;
  };

 private:
  std::string name_;
  SharedArray<char> pickle_;
  std::map<std::string, Stored> arrays_;
};

}  // namespace gnntrain
