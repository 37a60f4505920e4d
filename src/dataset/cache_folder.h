// The cache on disk: a folder for each set of data settings, which holds a lock and at most one entry. An
// entry is a pack file that starts with the stamps of its inputs. It is replaced by renaming, so readers need
// no lock.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "dataset/data_config.h"
#include "io/file.h"
#include "io/input_log.h"

namespace gnntrain {

// Nothing if the cache is off, or if the environment names no place for it.
std::optional<std::filesystem::path> cache_root(const DataConfig& data);

void warn_of_unusable_cache(const std::filesystem::path& root, const Error& error);

class CacheSlot {
 public:
  CacheSlot(const std::filesystem::path& root, std::string_view settings);

  std::filesystem::path entry() const { return folder_ / "data"; }

  // Waits for any other process that is filling the slot. Throws ResourceError if it cannot be made.
  void lock();

  // Keeps the entry from being removed as unused.
  void mark_used() const;

  // Notes the state of an entry that is known to be undamaged, and tells whether it still has that.
  void mark_whole() const;
  bool is_untouched() const;
  // Removes its own entry, others whose inputs have changed or gone or that lay unused for a month, and what
  // killed processes left. Slots that others have locked stay.
  void remove_superseded() const;

 private:
  std::filesystem::path folder_;
  std::optional<Descriptor> lock_;
  bool is_locked_ = false;
};

// For a PackWriter or a PackReader.
template <class Pack, class Stamps>
void pack_stamps(Pack& pack, Stamps& stamps) {
  pack.each(stamps, [&](auto& stamp) {
    pack.value(stamp.kind);
    pack.value(stamp.path);
    pack.value(stamp.state);
  });
}

}  // namespace gnntrain
