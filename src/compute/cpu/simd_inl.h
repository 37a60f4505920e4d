// What the vector kernels share. Compiled once for each Highway target.
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/half.h"

#if defined(GNNTRAIN_COMPUTE_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNNTRAIN_COMPUTE_CPU_SIMD_INL_H
#undef GNNTRAIN_COMPUTE_CPU_SIMD_INL_H
#else
#define GNNTRAIN_COMPUTE_CPU_SIMD_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
using FloatMask = hn::Mask<FloatTag>;

inline constexpr FloatTag kFloats;
inline constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
inline constexpr std::size_t kVectorRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;

HWY_INLINE Floats splat(float value) { return hn::Set(kFloats, value); }

// Reads `count` values, at most a vector, and nothing beyond them. The other lanes are zero.
HWY_INLINE Floats load(const float* from, std::size_t count = kLanes) {
  if (HWY_LIKELY(count >= kLanes)) return hn::LoadU(kFloats, from);
#if HWY_MEM_OPS_MIGHT_FAULT
  float lanes[kLanes];
  for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = lane < count ? from[lane] : 0.0F;
  return hn::LoadU(kFloats, lanes);
#else
  return hn::MaskedLoad(hn::FirstN(kFloats, count), kFloats, from);
#endif
}

HWY_INLINE void store(Floats values, float* to, std::size_t count = kLanes) {
  if (HWY_LIKELY(count >= kLanes)) return hn::StoreU(values, kFloats, to);
#if HWY_MEM_OPS_MIGHT_FAULT
  float lanes[kLanes];
  hn::StoreU(values, kFloats, lanes);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    if (lane < count) to[lane] = lanes[lane];
  }
#else
  hn::BlendedStore(values, hn::FirstN(kFloats, count), kFloats, to);
#endif
}

using BitsTag = hn::RebindToUnsigned<FloatTag>;
using Bits = hn::Vec<BitsTag>;

// Each lane gets what to_bf16 makes of its value.
template <class Values>
HWY_INLINE auto bf16_bits(Values values) {
  const hn::RebindToUnsigned<hn::DFromV<Values>> tag;
  const auto bits = hn::BitCast(tag, values);
  const auto is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(tag, 1U));
  const auto nearest = hn::ShiftRight<16>(hn::Add(hn::Add(bits, hn::Set(tag, 0x7FFFU)), is_odd));
  return hn::IfThenElse(hn::RebindMask(tag, hn::IsNaN(values)), hn::Set(tag, 0x7FC0U), nearest);
}

// Whole vectors of any length.
template <class Tag>
HWY_INLINE hn::Vec<Tag> read(Tag tag, const float* from) {
  return hn::LoadU(tag, from);
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> read(Tag tag, const Half* from) {
  return hn::PromoteTo(
      tag, hn::LoadU(hn::Rebind<hwy::float16_t, Tag>(), reinterpret_cast<const hwy::float16_t*>(from)));
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> read(Tag tag, const Bf16* from) {
  const auto bits = hn::LoadU(hn::Rebind<std::uint16_t, Tag>(), reinterpret_cast<const std::uint16_t*>(from));
  return hn::BitCast(tag, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Tag>(), bits)));
}

template <class Tag>
HWY_INLINE void write(Tag tag, hn::Vec<Tag> values, float* to) {
  hn::StoreU(values, tag, to);
}

template <class Tag>
HWY_INLINE void write(Tag /*tag*/, hn::Vec<Tag> values, Bf16* to) {
  const hn::Rebind<std::uint16_t, Tag> narrow;
  hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(hn::RebindToSigned<Tag>(), bf16_bits(values))), narrow,
             reinterpret_cast<std::uint16_t*>(to));
}

HWY_INLINE Floats load(const Bf16* from, std::size_t count = kLanes) {
  if (HWY_LIKELY(count >= kLanes)) return read(kFloats, from);
  Bf16 lanes[kLanes] = {};
  std::memcpy(lanes, from, count * sizeof(Bf16));
  return read(kFloats, lanes);
}

HWY_INLINE void store(Floats values, Bf16* to, std::size_t count = kLanes) {
  if (HWY_LIKELY(count >= kLanes)) return write(kFloats, values, to);
  Bf16 lanes[kLanes];
  write(kFloats, values, lanes);
  std::memcpy(to, lanes, count * sizeof(Bf16));
}

// The sum over `width` columns, to which `add_term(col, count, sums)` adds a vector of them at a time.
template <class AddTerm>
HWY_INLINE float sum_columns(std::size_t width, const AddTerm& add_term) {
  Floats even = splat(0);
  Floats odd = splat(0);
  std::size_t col = 0;
  for (; col + 4 * kLanes <= width; col += 4 * kLanes) {
    even = add_term(col + 2 * kLanes, kLanes, add_term(col, kLanes, even));
    odd = add_term(col + 3 * kLanes, kLanes, add_term(col + kLanes, kLanes, odd));
  }
  for (; col < width; col += kLanes) even = add_term(col, width - col, even);
  return hn::GetLane(hn::SumOfLanes(kFloats, hn::Add(even, odd)));
}

// Lane i goes with bit i.
HWY_INLINE FloatMask mask_from_bits(std::uint64_t bits) {
  std::uint8_t bytes[sizeof(bits)];
  std::memcpy(bytes, &bits, sizeof(bits));
  return hn::LoadMaskBits(kFloats, bytes);
}

template <class Tag>
HWY_INLINE std::uint64_t bits_from_mask(Tag tag, hn::Mask<Tag> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(tag, mask, bytes);
  return kLanes > 8 ? bytes[0] | std::uint64_t{bytes[1]} << 8 : bytes[0];
}

}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
