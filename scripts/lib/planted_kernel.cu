// Has each of the faults that check_kernels.py looks for, to show that it can find them.
#include <bit>

constexpr int kOnHost[] = {2, 3, 5};
constexpr int look_up(int index) { return kOnHost[index]; }

__global__ void calling_kernel(unsigned* values) { values[0] = std::countr_zero(values[1]); }
__global__ void reading_kernel(int* values) { values[0] = look_up(values[1]); }

template <bool Aligned, class Element>
__global__ void aggregate_kernel(const Element* __restrict__ table, const int* order, float* sums) {
  float kept[64];
  float held[64];
  for (int index = 0; index < 64; ++index) held[index] = table[index * 32 + threadIdx.x];
  for (int round = 0; round < order[64]; ++round) {
    for (int index = 0; index < 64; ++index) held[index] *= held[(index + 1) % 64];
  }
  for (int index = 0; index < 64; ++index) kept[order[index]] = held[index];
  sums[threadIdx.x] = kept[order[threadIdx.x]];
}

template __global__ void aggregate_kernel<true, float>(const float*, const int*, float*);
