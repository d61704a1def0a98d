// A warp plays one game: its lanes run the same search, and split the loops over moves and units.
// Without CUDA a warp has one lane, so the same source runs, and is tested, on a CPU.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

#ifdef __CUDACC__
#define HELPER __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
constexpr int LANES = 32;
constexpr u32 WHOLE_WARP = ~0u;

HELPER int lane() { return threadIdx.x % LANES; }
HELPER void warp_sync() { __syncwarp(); }
HELPER int warp_max(int value) { return __reduce_max_sync(WHOLE_WARP, value); }
HELPER int warp_sum(int value) { return __reduce_add_sync(WHOLE_WARP, value); }
HELPER bool warp_any(bool value) { return __any_sync(WHOLE_WARP, value); }

// The sum over the lanes before this one.
HELPER int warp_offset(int value) {
    int sum = value;
    UNROLLED for (int step = 1; step < LANES; step *= 2) {
        int earlier = __shfl_up_sync(WHOLE_WARP, sum, step);
        if (lane() >= step) sum += earlier;
    }
    return sum - value;
}

// Add to a counter that all warps share, and return what it was.
HELPER u64 claim(u64* counter, u64 amount) {
    return __shfl_sync(WHOLE_WARP, lane() == 0 ? atomicAdd(counter, amount) : 0, 0);
}

HELPER int count(u64 bits) { return __popcll(bits); }
HELPER int lowest(u64 bits) { return __ffsll(bits) - 1; }
HELPER u64 reversed(u64 bits) { return __brevll(bits); }

// These take a word as two 16-bit numbers.
HELPER u32 add_pairs(u32 left, u32 right) { return __vadd2(left, right); }
HELPER u32 subtract_pairs(u32 left, u32 right) { return __vsub2(left, right); }
#else
#define HELPER inline
#define UNROLLED
constexpr int LANES = 1;

HELPER int lane() { return 0; }
HELPER void warp_sync() {}
HELPER int warp_max(int value) { return value; }
HELPER int warp_sum(int value) { return value; }
HELPER bool warp_any(bool value) { return value; }
HELPER int warp_offset(int) { return 0; }
HELPER u64 claim(u64* counter, u64 amount) { return (*counter += amount) - amount; }
HELPER int min(int left, int right) { return left < right ? left : right; }
HELPER int max(int left, int right) { return left > right ? left : right; }
HELPER float logf(float value) { return __builtin_logf(value); }
HELPER int abs(int value) { return max(value, -value); }
HELPER int count(u64 bits) { return __builtin_popcountll(bits); }
HELPER int lowest(u64 bits) { return __builtin_ctzll(bits); }

HELPER u64 reversed(u64 bits) {
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    return __builtin_bswap64((bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F));
}

HELPER u32 add_pairs(u32 left, u32 right) { return u16(left + right) | ((left >> 16) + (right >> 16)) << 16; }
HELPER u32 subtract_pairs(u32 left, u32 right) { return u16(left - right) | ((left >> 16) - (right >> 16)) << 16; }
#endif

#define EACH_LANE(index, size) for (int index = lane(); index < (size); index += LANES)
