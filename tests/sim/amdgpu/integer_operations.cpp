#include "tests/sim/amdgpu/chip.hpp"
#include "tests/sim/amdgpu/operations.hpp"

namespace indium::sim::amdgpu {
namespace {

using lanewise::saturated;
using std::max;
using std::min;

i64 signed24(u32 value) { return extract<i32>(value, 0, 24); }
i64 unsigned24(u32 value) { return field(value, 0, 24); }
u64 joined(u32 high, u32 low) { return u64{high} << 32 | low; }
u32 packed(u16 low, u16 high) { return low | u32{high} << 16; }
Flagged<u32> carried(u64 sum) { return {static_cast<u32>(sum), sum >> 32 != 0}; }

u32 permute(u32 high, u32 low, u32 selectors) {
  const u64 bytes = joined(high, low);
  u32 result = 0;
  for (unsigned at = 0; at < 32; at += 8) {
    const u32 selector = field(selectors, at, 8);
    const u32 byte = selector < 8    ? field(bytes, selector * 8, 8)
                     : selector < 12 ? field(bytes, (selector - 8) * 16 + 15) * 0xff
                                     : (selector != 12) * 0xff;
    result |= byte << at;
  }
  return result;
}

template <typename A, typename B>
i64 dot(A a, B b, unsigned bits) {
  i64 sum = 0;
  for (unsigned at = 0; at < 32; at += bits)
    sum += i64{extract(a, at, bits)} * extract(b, at, bits);
  return sum;
}

i64 sum_of_differences(u32 a, u32 b, unsigned bits) {
  i64 sum = 0;
  for (unsigned at = 0; at < 32; at += bits)
    sum += std::abs(i64{field(a, at, bits)} - field(b, at, bits));
  return sum;
}

template <typename T>
const Operation* find_typed(std::string_view name, std::string_view suffix) {
  static constexpr Operation table[] = {
      op("add", [](T a, T b) { return Exact<T>{i64{a} + b}; }),
      op("sub", [](T a, T b) { return Exact<T>{i64{a} - b}; }),
      op("min", [](T a, T b) { return min(a, b); }),
      op("max", [](T a, T b) { return max(a, b); }),
      op("min3", [](T a, T b, T c) { return min(min(a, b), c); }),
      op("max3", [](T a, T b, T c) { return max(max(a, b), c); }),
      op("med3", [](T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }),
      op("cmp", [](T a, T b, u32 relations) { return relates(a, b, relations); }),
  };
  return find_in(table, name, suffix);
}

constexpr Operation untyped[] = {
    op("mov_b32", [](u32 a) { return a; }),
    op("mov_b16", [](u16 a) { return a; }),
    op("cndmask_b32", [](u32 a, u32 b, bool second) { return second ? b : a; }),
    op("cndmask_b16", [](u16 a, u16 b, bool second) { return second ? b : a; }),
    op("cmp_u64", [](u64 a, u64 b, u32 relations) { return relates(a, b, relations); }),
    op("cmp_i64", [](i64 a, i64 b, u32 relations) { return relates(a, b, relations); }),
    op("minmax_u32", [](u32 a, u32 b, u32 c) { return max(min(a, b), c); }),
    op("minmax_i32", [](i32 a, i32 b, i32 c) { return max(min(a, b), c); }),
    op("maxmin_u32", [](u32 a, u32 b, u32 c) { return min(max(a, b), c); }),
    op("maxmin_i32", [](i32 a, i32 b, i32 c) { return min(max(a, b), c); }),

    op("add_co_u32", [](u32 a, u32 b) { return carried(u64{a} + b); }),
    op("sub_co_u32", [](u32 a, u32 b) { return carried(u64{a} - b); }),
    op("addc_co_u32", [](u32 a, u32 b, bool carry) { return carried(u64{a} + b + carry); }),
    op("subb_co_u32", [](u32 a, u32 b, bool borrow) { return carried(u64{a} - b - borrow); }),
    op("add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; }),
    op("xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; }),
    op("lshl_add_u32", [](u32 a, u32 b, u32 c) { return (a << b % 32) + c; }),
    op("add_lshl_u32", [](u32 a, u32 b, u32 c) { return (a + b) << c % 32; }),
    op("sad_u8", [](u32 a, u32 b, u32 c) { return Exact<u32>{sum_of_differences(a, b, 8) + c}; }),
    op("sad_u16", [](u32 a, u32 b, u32 c) { return Exact<u32>{sum_of_differences(a, b, 16) + c}; }),
    op("sad_u32", [](u32 a, u32 b, u32 c) { return Exact<u32>{sum_of_differences(a, b, 32) + c}; }),

    op("mul_lo_u16", [](u16 a, u16 b) { return static_cast<u16>(u32{a} * b); }),
    op("mul_lo_u32", [](u32 a, u32 b) { return a * b; }),
    op("mul_hi_u32", [](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; }),
    op("mul_hi_i32", [](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; }),
    op("mul_u32_u24", [](u32 a, u32 b) { return Exact<u32>{unsigned24(a) * unsigned24(b)}; }),
    op("mul_i32_i24", [](u32 a, u32 b) { return Exact<i32>{signed24(a) * signed24(b)}; }),
    op("mul_hi_u32_u24", [](u32 a, u32 b) -> u32 { return unsigned24(a) * unsigned24(b) >> 32; }),
    op("mul_hi_i32_i24", [](u32 a, u32 b) -> i32 { return signed24(a) * signed24(b) >> 32; }),
    op("mad_u32_u24",
       [](u32 a, u32 b, u32 c) { return Exact<u32>{unsigned24(a) * unsigned24(b) + c}; }),
    op("mad_i32_i24",
       [](u32 a, u32 b, i32 c) { return Exact<i32>{signed24(a) * signed24(b) + c}; }),
    op("mad_u16", [](u16 a, u16 b, u16 c) { return Exact<u16>{i64{a} * b + c}; }),
    op("mad_i16", [](i16 a, i16 b, i16 c) { return Exact<i16>{i64{a} * b + c}; }),
    op("mad_u32_u16", [](u16 a, u16 b, u32 c) { return Exact<u32>{i64{a} * b + c}; }),
    op("mad_i32_i16", [](i16 a, i16 b, i32 c) { return Exact<i32>{i64{a} * b + c}; }),
    op("mad_u64_u32",
       [](u32 a, u32 b, u64 c) {
         return Flagged<u64>{u64{a} * b + c, u64{a} * b + c < c};
       }),
    op("mad_i64_i32",
       [](i32 a, i32 b, i64 c) {
         const __int128_t sum = __int128_t{a} * b + c;
         return Flagged<u64>{static_cast<u64>(sum), sum < 0};
       }),
    op("dot2_u32_u16", [](u32 a, u32 b, u32 c) { return Exact<u32>{dot(a, b, 16) + c}; }),
    op("dot2_i32_i16", [](i32 a, i32 b, i32 c) { return Exact<i32>{dot(a, b, 16) + c}; }),
    op("dot4_u32_u8", [](u32 a, u32 b, u32 c) { return Exact<u32>{dot(a, b, 8) + c}; }),
    op("dot4_i32_i8", [](i32 a, i32 b, i32 c) { return Exact<i32>{dot(a, b, 8) + c}; }),
    op("dot8_u32_u4", [](u32 a, u32 b, u32 c) { return Exact<u32>{dot(a, b, 4) + c}; }),
    op("dot8_i32_i4", [](i32 a, i32 b, i32 c) { return Exact<i32>{dot(a, b, 4) + c}; }),
    // The last source has a bit for each of the first two that is signed.
    op("dot4_i32_iu8",
       [](u32 a, u32 b, i32 c, u32 signs) {
         const auto with_b = [&](auto x) {
           return field(signs, 1) ? dot(x, static_cast<i32>(b), 8) : dot(x, b, 8);
         };
         return Exact<i32>{(field(signs, 0) ? with_b(static_cast<i32>(a)) : with_b(a)) + c};
       }),

    op("not_b32", [](u32 a) { return ~a; }),
    op("and_b32", [](u32 a, u32 b) { return a & b; }),
    op("or_b32", [](u32 a, u32 b) { return a | b; }),
    op("xor_b32", [](u32 a, u32 b) { return a ^ b; }),
    op("xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); }),
    op("not_b16", [](u16 a) -> u16 { return ~a; }),
    op("and_b16", [](u16 a, u16 b) -> u16 { return a & b; }),
    op("or_b16", [](u16 a, u16 b) -> u16 { return a | b; }),
    op("xor_b16", [](u16 a, u16 b) -> u16 { return a ^ b; }),
    op("or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; }),
    op("xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; }),
    op("and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; }),
    op("lshl_or_b32", [](u32 a, u32 b, u32 c) { return a << b % 32 | c; }),
    op("lshlrev_b16", [](u16 count, u16 a) -> u16 { return a << count % 16; }),
    op("lshrrev_b16", [](u16 count, u16 a) -> u16 { return a >> count % 16; }),
    op("ashrrev_i16", [](u16 count, i16 a) -> i16 { return a >> count % 16; }),
    op("lshlrev_b32", [](u32 count, u32 a) { return a << count % 32; }),
    op("lshrrev_b32", [](u32 count, u32 a) { return a >> count % 32; }),
    op("ashrrev_i32", [](u32 count, i32 a) { return a >> count % 32; }),
    op("lshlrev_b64", [](u32 count, u64 a) { return a << count % 64; }),
    op("lshrrev_b64", [](u32 count, u64 a) { return a >> count % 64; }),
    op("ashrrev_i64", [](u32 count, i64 a) { return a >> count % 64; }),
    op("alignbit_b32", [](u32 a, u32 b, u32 c) -> u32 { return joined(a, b) >> c % 32; }),
    op("alignbyte_b32", [](u32 a, u32 b, u32 c) -> u32 { return joined(a, b) >> c % 4 * 8; }),
    op("perm_b32", [](u32 a, u32 b, u32 c) { return permute(a, b, c); }),
    op("bfe_u32", [](u32 a, u32 first, u32 count) { return extract(a, first % 32, count % 32); }),
    op("bfe_i32", [](i32 a, u32 first, u32 count) { return extract(a, first % 32, count % 32); }),
    op("bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); }),
    op("bfm_b32", [](u32 count, u32 first) { return ((1U << count % 32) - 1) << first % 32; }),
    op("bfrev_b32", [](u32 a) { return reversed(a); }),
    op("bcnt_u32_b32", [](u32 a, u32 b) { return std::popcount(a) + b; }),
    op("ffbh_u32", [](u32 a) { return leading_zeros(a); }),
    op("ffbh_i32", [](i32 a) { return leading_signs(a); }),
    op("ffbl_b32", [](u32 a) { return trailing_zeros(a); }),

    op("cvt_u32_u16", [](u16 a) -> u32 { return a; }),
    op("cvt_i32_i16", [](i16 a) -> i32 { return a; }),
    op("sat_pk_u8_i16",
       [](u32 a) -> u16 {
         return saturated<uint8_t>(static_cast<i16>(a)) |
                saturated<uint8_t>(static_cast<i16>(a >> 16)) << 8;
       }),
    op("cvt_pk_u16_u32", [](u32 a, u32 b) { return packed(saturated<u16>(a), saturated<u16>(b)); }),
    op("cvt_pk_i16_i32", [](i32 a, i32 b) { return packed(saturated<i16>(a), saturated<i16>(b)); }),
};

}  // namespace

const Operation* find_integer_operation(std::string_view name) {
  for (const Operation* found :
       {find_in(untyped, name), find_typed<u16>(name, "_u16"), find_typed<i16>(name, "_i16"),
        find_typed<u32>(name, "_u32"), find_typed<i32>(name, "_i32")})
    if (found != nullptr) return found;
  return nullptr;
}

}  // namespace indium::sim::amdgpu
