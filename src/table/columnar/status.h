#pragma once

#include <arrow/memory_pool.h>
#include <arrow/result.h>

#include <new>
#include <stdexcept>

namespace gnntrain {

inline void check(const arrow::Status& status) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return result.MoveValueUnsafe();
}

// Arrow's own allocator would keep what the import frees from the training that follows.
inline arrow::MemoryPool* pool() { return arrow::system_memory_pool(); }

}  // namespace gnntrain
