// Messages with edge features. A thread takes eight neighbouring columns, which are one byte of the gate, and
// one sector of the memory that it gathers.
#include "kernels/kernels.h"
#include "kernels/quad.cuh"
#include "kernels/walk.cuh"

namespace gnntrain::cuda {
namespace {

constexpr unsigned kOctetColumns = 8;

constexpr std::uint32_t octets_in(std::size_t cols) { return low_word(divide_up(cols, kOctetColumns)); }

struct Octet {
  Quad low;
  Quad high;

  __device__ __forceinline__ float& operator[](unsigned index) {
    return index < 4 ? low.at[index] : high.at[index - 4];
  }
  __device__ __forceinline__ void add(float factor, const Octet& other) {
    add_scaled(low, factor, other.low);
    add_scaled(high, factor, other.high);
  }
  __device__ __forceinline__ void add(const Octet& other) { add(1, other); }
};

// A thread's columns in any row of `cols`.
template <bool Aligned>
struct OctetPlace {
  __device__ __forceinline__ Columns quad(unsigned index) const {
    return Columns(cols, 0).starting_at(number * kOctetColumns + 4 * index);
  }
  __device__ __forceinline__ Octet of(const float* matrix, std::size_t row = 0) const {
    return {load<Aligned>(matrix, row, quad(0)), load<Aligned>(matrix, row, quad(1))};
  }
  __device__ __forceinline__ void put(Octet values, DeviceMatrix matrix, std::size_t rows_to_add,
                                      std::size_t row) const {
    if (row < rows_to_add) values.add(of(matrix.data.address(), row));
    store<Aligned>(values.low, matrix.data.address(), row, quad(0));
    store<Aligned>(values.high, matrix.data.address(), row, quad(1));
  }
  __device__ __forceinline__ std::size_t gate_byte(std::size_t entry) const {
    return entry * bit_words(cols) * sizeof(BitWord) + number;
  }

  // Multiplies each column by the factor of its head.
  __device__ __forceinline__ void scale(Octet& values, HeadShape shape, const float* factors) const {
    GNNTRAIN_UNROLL
    for (unsigned index = 0; index < kOctetColumns; ++index) {
      const std::uint32_t col = number * kOctetColumns + index;
      values[index] *= factors[shape.heads > 1 && col < cols ? col / low_word(shape.width) : 0];
    }
  }

  std::uint32_t cols;
  std::uint32_t number;
};

template <bool Aligned>
__device__ __forceinline__ Octet message_of(const Messages& op, std::size_t row, std::size_t entry,
                                            OctetPlace<Aligned> place) {
  const ConstMatrix& dense = op.features.dense;
  const SparseRows& bags = op.features.bags;
  Octet z = place.of(op.others.data.address(), op.sparse.columns.address()[entry]);
  if (op.own) z.add(place.of(op.own.address(), row));
  if (op.bias) z.add(place.of(op.bias.address()));
  GNNTRAIN_NO_UNROLL
  for (std::uint32_t feature = 0; feature < dense.cols; ++feature)
    z.add(dense.row(entry).address()[feature], place.of(op.weight.address(), feature));
  if (bags.rows > 0) {
    GNNTRAIN_NO_UNROLL
    for (std::uint32_t at = bags.offsets.address()[entry]; at < bags.offsets.address()[entry + 1]; ++at)
      z.add(bags.weights.address()[at],
            place.of(op.weight.address(), dense.cols + bags.columns.address()[at]));
  }
  unsigned bits = 0;
  GNNTRAIN_UNROLL
  for (unsigned index = 0; index < kOctetColumns; ++index) {
    bits |= z[index] > 0 ? 1U << index : 0;
    z[index] *= z[index] > 0 ? 1 : op.leak;
  }
  if (op.gate)
    reinterpret_cast<std::uint8_t*>(op.gate.address())[place.gate_byte(entry)] =
        static_cast<std::uint8_t>(bits);
  return z;
}

template <bool Aligned>
struct MessageSums {
  using Sum = Octet;

  __device__ __forceinline__ Octet term(std::size_t row, std::size_t entry, std::size_t number) const {
    const OctetPlace<Aligned> place = {low_word(op.output.cols), low_word(number)};
    Octet message = message_of(op.messages, row, entry, place);
    place.scale(message, op.shape, op.factors.address() + entry * op.shape.heads);
    return message;
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t number, const Octet& total) const {
    OctetPlace<Aligned>{low_word(op.output.cols), low_word(number)}.put(total, op.output, 0, row);
  }

  SumMessages op;
};

// A thread takes an entry, since two heads may share a byte of its gate.
template <bool Aligned>
__global__ void __launch_bounds__(kBlockThreads) message_scores_kernel(const ScoreMessages op) {
  const std::size_t entry = thread_item();
  if (entry >= op.messages.sparse.entries) return;
  const std::size_t row = row_holding(op.messages.sparse, entry);
  float* score = op.output.address() + entry * op.shape.heads;
  std::uint32_t head_end = low_word(op.shape.width);
  float sum = 0;
  for (OctetPlace<Aligned> place = {low_word(op.shape.columns()), 0}; place.number < octets_in(place.cols);
       ++place.number) {
    Octet message = message_of(op.messages, row, entry, place);
    Octet vector = place.of(op.vector.address());
    GNNTRAIN_UNROLL
    for (unsigned index = 0; index < kOctetColumns; ++index) {
      sum = fmaf(message[index], vector[index], sum);
      if (place.number * kOctetColumns + index + 1 != head_end || head_end > place.cols) continue;
      *score++ = sum;
      sum = 0;
      head_end += low_word(op.shape.width);
    }
  }
}

template <bool Aligned>
__device__ __forceinline__ Octet gradient_of(const MessageGradient& gradient, std::size_t entry,
                                             OctetPlace<Aligned> place) {
  const unsigned bits =
      reinterpret_cast<const std::uint8_t*>(gradient.gate.address())[place.gate_byte(entry)];
  Octet values = place.of(gradient.values_of(entry));
  place.scale(values, gradient.shape, gradient.factors.address() + entry * gradient.shape.heads);
  GNNTRAIN_UNROLL
  for (unsigned index = 0; index < kOctetColumns; ++index)
    values[index] *= (bits >> index & 1U) != 0 ? 1 : gradient.leak;
  return values;
}

template <bool Aligned>
struct GradientSums {
  using Sum = Octet;

  __device__ __forceinline__ Octet term(std::size_t /*row*/, std::size_t at, std::size_t number) const {
    Octet weighed;
    weighed.add(op.sparse.weights ? op.sparse.weights.address()[at] : 1,
                gradient_of(op.gradient, op.sparse.columns ? op.sparse.columns.address()[at] : at,
                            OctetPlace<Aligned>{low_word(op.output.cols), low_word(number)}));
    return weighed;
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t number, const Octet& total) const {
    OctetPlace<Aligned>{low_word(op.output.cols), low_word(number)}.put(total, op.output, op.rows_to_add,
                                                                        row);
  }

  SumMessageGradients op;
};

constexpr unsigned kFeaturesAtOnce = 4;

// Each part has a row for each feature and one for the bias, which is a feature of 1. Part p takes the
// entries p, p + parts and so on.
template <bool Aligned>
__global__ void __launch_bounds__(kBlockThreads)
    weight_parts_kernel(const MessageWeightGradient op, std::uint32_t parts, const DeviceMatrix sums) {
  const std::uint32_t rows = low_word(op.dense.cols) + 1;
  const std::size_t group = thread_item() / octets_in(sums.cols);
  const OctetPlace<Aligned> place = {low_word(sums.cols), low_word(thread_item() % octets_in(sums.cols))};
  const std::size_t part = group / divide_up(rows, kFeaturesAtOnce);
  const std::uint32_t first = low_word(group % divide_up(rows, kFeaturesAtOnce)) * kFeaturesAtOnce;
  if (part >= parts) return;
  Octet totals[kFeaturesAtOnce];
  GNNTRAIN_NO_UNROLL
  for (std::size_t entry = part; entry < op.dense.rows; entry += parts) {
    const Octet gradient = gradient_of(op.gradient, entry, place);
    GNNTRAIN_UNROLL
    for (unsigned next = 0; next < kFeaturesAtOnce; ++next)
      totals[next].add(first + next < op.dense.cols ? op.dense.row(entry).address()[first + next] : 1,
                       gradient);
  }
  GNNTRAIN_UNROLL
  for (unsigned next = 0; next < kFeaturesAtOnce; ++next) {
    if (first + next < rows) place.put(totals[next], sums, 0, part * rows + first + next);
  }
}

struct WeightTotals {
  __device__ __forceinline__ void finish(std::size_t at, float total) const {
    if (at < weights) {
      weight_gradient[at] = total;
    } else if (bias_gradient != nullptr) {
      bias_gradient[at - weights] = total;
    }
  }

  std::size_t weights;
  float* weight_gradient;
  float* bias_gradient;
};

bool are_aligned(const Messages& op, DevicePtr<const float> more) {
  return is_aligned(op.others.cols, op.others.data, op.own, op.bias, op.weight, more);
}

// The weight stays in the cache.
Traffic message_traffic(const char* kernel, const Messages& op, std::size_t read, std::size_t written) {
  const std::size_t entries = op.sparse.entries;
  const std::size_t bags = op.features.bags.rows > 0 ? bytes_of(op.features.bags) : 0;
  return {kernel,
          read + words(entries * (1 + op.others.cols)) + words_at(op.own, op.sparse.rows * op.others.cols) +
              bytes_of(op.features.dense) + bags,
          written + (op.gate ? entries * octets_in(op.others.cols) : 0)};
}

std::size_t gradient_bytes(const MessageGradient& gradient, std::size_t entries) {
  const std::size_t cols = gradient.shape.columns();
  return entries * (octets_in(cols) + words(gradient.shape.heads) + words_at(gradient.rows, 1 + cols));
}

}  // namespace

void run(const SumMessages& op, Queue& queue) {
  const SparseRows& sparse = op.messages.sparse;
  const Traffic traffic = message_traffic("sum messages", op.messages, words(sparse.entries * op.shape.heads),
                                          bytes_of(op.output));
  with_alignment(are_aligned(op.messages, op.output.data), [&]<bool Aligned>(std::bool_constant<Aligned>) {
    reduce_entries(queue, traffic, sparse, octets_in(op.output.cols), MessageSums<Aligned>{op});
  });
}

void run(const ScoreMessages& op, Queue& queue) {
  const SparseRows& sparse = op.messages.sparse;
  launch(queue,
         message_traffic("score messages", op.messages, offset_bytes(sparse),
                         words(sparse.entries * op.shape.heads)),
         are_aligned(op.messages, op.vector) ? message_scores_kernel<true> : message_scores_kernel<false>,
         a_thread_each(sparse.entries), op);
}

void run(const SumMessageGradients& op, Queue& queue) {
  const std::size_t entries = op.sparse.entries;
  const Traffic traffic = {"sum message gradients",
                           gradient_bytes(op.gradient, entries) + words_at(op.sparse.columns, entries) +
                               words_at(op.sparse.weights, entries) + words(op.rows_to_add * op.output.cols),
                           bytes_of(op.output)};
  with_alignment(is_aligned(op.output.cols, op.gradient.values, op.output.data),
                 [&]<bool Aligned>(std::bool_constant<Aligned>) {
                   reduce_entries(queue, traffic, op.sparse, octets_in(op.output.cols),
                                  GradientSums<Aligned>{op});
                 });
}

void run(const MessageWeightGradient& op, Queue& queue) {
  const std::size_t cols = op.gradient.shape.columns();
  const std::size_t rows = op.dense.cols + 1;
  const std::size_t groups = divide_up(rows, kFeaturesAtOnce);
  const std::size_t parts = std::min(divide_up(op.dense.rows, 16), divide_up(4096, groups));
  const DeviceMatrix sums = {DevicePtr(queue.partial_sums.take<float>(parts * rows * cols)), parts * rows,
                             cols};
  launch(queue,
         {"message weight parts", groups * gradient_bytes(op.gradient, op.dense.rows) + bytes_of(op.dense),
          bytes_of(sums)},
         is_aligned(cols, op.gradient.values, sums.data) ? weight_parts_kernel<true>
                                                         : weight_parts_kernel<false>,
         a_thread_each(parts * groups * octets_in(cols)), op, low_word(parts), sums);
  launch(queue, {"column sums", bytes_of(sums), words(rows * cols)}, sum_columns_kernel<WeightTotals>,
         a_thread_each(rows * cols),
         WeightTotals{op.dense.cols * cols, op.weight_gradient.address(), op.bias_gradient.address()},
         ConstMatrix{sums.data, parts, rows * cols});
}

}  // namespace gnntrain::cuda
