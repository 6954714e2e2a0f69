// For tests only: the parts of CUDA that the kernels use, so that a host compiler can build them as a GPU sees them.

#include <math.h>
#include <string.h>

namespace emulator {

struct Index {
    unsigned x;
};
Index thread_index();
Index block_index();

enum Collective { BARRIER, VOTE, SHUFFLE, MATCH };

// Waits until all 32 lanes have arrived at the same kind of operation, and returns what each has offered.
const unsigned* exchange(Collective kind, unsigned mask, unsigned offered);

// Adds without being seen as a plain read and write.
void add_atomically(float* address, float value);
void add_atomically(int* address, int value);

template <class To, class From> To reinterpret(From value) {
    To result;
    memcpy(&result, &value, sizeof result);
    return result;
}

template <class T> T shuffle(unsigned mask, T value, unsigned lane) {
    return reinterpret<T>(exchange(SHUFFLE, mask, reinterpret<unsigned>(value))[lane % 32]);
}

inline unsigned lanes_offering(Collective kind, unsigned mask, unsigned offered, unsigned wanted) {
    const unsigned* all = exchange(kind, mask, offered);
    unsigned lanes = 0;
    for (int lane = 0; lane < 32; ++lane) lanes |= unsigned(all[lane] == wanted) << lane;
    return lanes;
}

}  // namespace emulator

#ifndef EMULATOR_ITSELF

#define __CUDACC__
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define threadIdx emulator::thread_index()
#define blockIdx emulator::block_index()

struct alignas(16) float4 {
    float x, y, z, w;
};

inline void __syncwarp() { emulator::exchange(emulator::BARRIER, ~0u, 0); }
inline unsigned __ballot_sync(unsigned mask, bool vote) {
    return emulator::lanes_offering(emulator::VOTE, mask, vote, 1);
}
inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote); }
inline unsigned __match_any_sync(unsigned mask, int value) {
    return emulator::lanes_offering(emulator::MATCH, mask, value, value);
}

template <class T> T __shfl_sync(unsigned mask, T value, int lane) { return emulator::shuffle(mask, value, lane); }
template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits) {
    return emulator::shuffle(mask, value, threadIdx.x ^ bits);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
    return emulator::shuffle(mask, value, threadIdx.x % 32 < distance ? threadIdx.x : threadIdx.x - distance);
}

template <class T> void atomicAdd(T* address, T value) { emulator::add_atomically(address, value); }

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline int __float_as_int(float x) { return emulator::reinterpret<int>(x); }
inline float __int_as_float(int x) { return emulator::reinterpret<float>(x); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
#define __log2f log2f

#endif
