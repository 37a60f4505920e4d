// Has each of the faults that check_kernels.py looks for, to show that it can find them.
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
