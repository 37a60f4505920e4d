#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

#include "support/scratch_folder.h"

// No test, nor any program that one starts, may use the user's own cache.
int main(int argc, char** argv) {
  const gnntrain::testing::ScratchFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  return doctest::Context(argc, argv).run();
}
