// Zip and tar archives, unpacked so that every reader can take their members as plain files.
#pragma once

#include <filesystem>
#include <string>

#include "io/private_folder.h"

namespace gnntrain {

// Whether the name is that of a zip or a tar archive, which may be compressed.
bool is_archive_name(const std::filesystem::path& path);

// An archive's files in a private temporary folder, which goes with this object; a file that is mapped by
// then stays readable. Links and devices are left out, so nothing can be written outside that folder.
class UnpackedArchive {
 public:
  // Throws DataError if the archive is damaged or names a place outside itself, and ResourceError if the
  // temporary folder cannot take it. A compressed tar is first expanded in memory.
  explicit UnpackedArchive(const std::filesystem::path& path);

  const std::filesystem::path& folder() const { return folder_; }

  // `text` with the archive's path in place of `folder`, for a message that outlives the folder.
  std::string with_archive_path(std::string text) const;

 private:
  std::filesystem::path archive_;
  PrivateFolder private_;
  std::filesystem::path folder_;  // Named after the archive, which makes log lines recognisable.
};

}  // namespace gnntrain
