// Every kernel is written against *lanes*: a warp on a GPU, a SIMD vector on a CPU.
//
// `Floats`, `Ints` and `Mask` hold one value a lane; `float` and `int` are the same in all lanes. Branches and loop
// bounds must be the same in all lanes too, so per-lane choices use `mask ? a : b`. The body of a KERNEL runs once
// for each `item`, on one set of lanes, and items never wait for each other.
//
// Both machines provide:
//
//   lane_index()                         0, 1, ... LANES - 1
//   load(p), store(p, v)                 LANES consecutive values; with a mask, other lanes read 0 and write nothing
//   gather(p, i, mask), scatter(...)     p[i], lane by lane
//   load_bytes(p)                        LANES consecutive bytes, as floats
//   load_block(p, stride), store_block   a block of pixels TILE_WIDTH wide, one a lane
//   prefetch(p)                          a hint that p is needed soon
//   store_once(p, value)                 one value, written after all lanes have read what was there
//   any_lane(mask), lane_bits(mask)      votes
//   from_lane(v, lane), sum_lanes(v)     one lane's value; the sum of all
//   sum_before(v)                        the sum of the lanes before each
//   load_records(p), store_records(...)  LANES consecutive records, one a lane
//   add_lane_sums(record, values)        adds each value's sum over lanes to a record that other items share
//   Batch                                up to LANES records, fetched together and then read one by one
//   SHORT_RUN                            the longest run of consecutive values that a lane had better write alone
//   smaller, square_root, log_two, ...   arithmetic, lane by lane. A "rough" result is good to one part in 10,000
//
// The build defines LANES, TILE_WIDTH, TILE_HEIGHT, DIGIT_BITS and WARPS_PER_BLOCK.

// A record is a struct of floats that is read by splat, out of order. It fills one cache line.
constexpr int RECORD_SIZE = 16;

#ifdef __CUDACC__
#include "lanes_cuda.cuh"
#else
#include "lanes_simd.cuh"
#endif

#define UNROLL _Pragma("unroll")

INLINE int smaller(int a, int b) { return a < b ? a : b; }
INLINE int larger(int a, int b) { return a > b ? a : b; }
INLINE int divide_up(int a, int b) { return (a + b - 1) / b; }

// The lanes of an array's `first` LANES entries that lie before its `end`.
INLINE Mask lanes_before(int end, int first) { return lane_index() < end - first; }
INLINE Mask all_lanes() { return lanes_before(LANES, 0); }

INLINE Floats clamped(Floats x, Floats low, Floats high) { return smaller(larger(x, low), high); }

constexpr float LOG2_E = 1.44269504f;

INLINE Floats exponential(Floats x) { return power_of_two(LOG2_E * x); }
