// Lanes as a warp. lanes.cuh says what each operation does.

static_assert(LANES == 32, "a warp has 32 lanes");

#define INLINE __device__ __forceinline__

#define KERNEL(name, Arguments)                                                \
    INLINE void name##_item(const Arguments& args, int item);                  \
    extern "C" __global__ void __launch_bounds__(WARPS_PER_BLOCK * LANES)      \
        name(const Arguments args, const int items) {                          \
        const int item = blockIdx.x * WARPS_PER_BLOCK + threadIdx.x / LANES;   \
        if (item < items) name##_item(args, item);                             \
    }                                                                          \
    INLINE void name##_item(const Arguments& args, int item)

using Floats = float;
using Ints = int;
using Mask = bool;

constexpr unsigned WHOLE_WARP = 0xffffffffu;

constexpr int SHORT_RUN = 4;  // the warp would write so few values with most of its lanes idle

INLINE Ints lane_index() { return threadIdx.x % LANES; }
INLINE int warp_in_block() { return threadIdx.x / LANES; }

INLINE Floats smaller(Floats a, Floats b) { return fminf(a, b); }
INLINE Floats larger(Floats a, Floats b) { return fmaxf(a, b); }
INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return fmaf(a, b, c); }
INLINE Floats magnitude(Floats x) { return fabsf(x); }
INLINE Floats square_root(Floats x) { return sqrtf(x); }
INLINE Floats exact_reciprocal(Floats x) { return __frcp_rn(x); }
INLINE Floats rough_reciprocal(Floats x) { return __fdividef(1.0f, x); }
INLINE Floats rough_inverse_root(Floats x) { return rsqrtf(x); }
INLINE Floats power_of_two(Floats x) { return exp2f(x); }
INLINE Floats log_two(Floats x) { return __log2f(x); }
INLINE Floats round_down(Floats x) { return floorf(x); }
INLINE Floats round_up(Floats x) { return ceilf(x); }
INLINE Floats to_floats(Ints x) { return float(x); }
INLINE Ints to_ints(Floats x) { return int(x); }
INLINE Ints bits_of(Floats x) { return __float_as_int(x); }
INLINE Floats from_bits(Ints x) { return __int_as_float(x); }

template <class T> INLINE T load(const T* from) { return from[lane_index()]; }
template <class T> INLINE T load(const T* from, Mask mask) { return mask ? from[lane_index()] : T(0); }
template <class T> INLINE T gather(const T* from, Ints index, Mask mask) { return mask ? from[index] : T(0); }
INLINE Floats load_bytes(const unsigned char* from) { return float(from[lane_index()]); }

template <class T> INLINE void store(T* to, T value) { to[lane_index()] = value; }
template <class T> INLINE void store(T* to, T value, Mask mask) { if (mask) to[lane_index()] = value; }
template <class T> INLINE void scatter(T* to, Ints index, T value, Mask mask) { if (mask) to[index] = value; }

INLINE void prefetch(const void*) {}  // other warps run while one waits

template <class T> INLINE void store_once(T* to, T value) {
    __syncwarp();
    if (lane_index() == 0) *to = value;
}

INLINE int block_offset(int stride) { return lane_index() / TILE_WIDTH * stride + lane_index() % TILE_WIDTH; }
INLINE Floats load_block(const float* from, int stride) { return from[block_offset(stride)]; }
INLINE void store_block(float* to, int stride, Floats value) { to[block_offset(stride)] = value; }

INLINE bool any_lane(Mask mask) { return __any_sync(WHOLE_WARP, mask); }
INLINE unsigned lane_bits(Mask mask) { return __ballot_sync(WHOLE_WARP, mask); }
INLINE int lowest_bit(unsigned bits) { return __ffs(bits) - 1; }
INLINE int from_lane(Ints value, int lane) { return __shfl_sync(WHOLE_WARP, value, lane); }

INLINE int sum_lanes(Ints value) {
#pragma unroll
    for (int distance = LANES / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(WHOLE_WARP, value, distance);
    return value;
}

INLINE Ints sum_before(Ints value) {
    int sum = value;
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
        const int earlier = __shfl_up_sync(WHOLE_WARP, sum, distance);
        if (lane_index() >= distance) sum += earlier;
    }
    return sum - value;
}

// A struct of floats as whole 16-byte pieces, the widest that one instruction moves.
template <class Fields> union Quads {
    static constexpr int COUNT = (sizeof(Fields) + 15) / 16;
    float4 quads[COUNT];
    Fields fields;
};

template <class Fields> INLINE Quads<Fields> read_record(const float* records, int index) {
    Quads<Fields> record;
    const float4* from = reinterpret_cast<const float4*>(records + index * RECORD_SIZE);
#pragma unroll
    for (int i = 0; i < record.COUNT; ++i) record.quads[i] = from[i];
    return record;
}

template <class Fields> INLINE Fields load_records(const float* records, Mask mask) {
    return mask ? read_record<Fields>(records, lane_index()).fields : Fields{};
}

// Lanes outside the mask may be written or not.
template <class Fields> INLINE void store_records(float* records, const Fields& fields, Mask mask) {
    Quads<Fields> record = {};
    record.fields = fields;
    float4* to = reinterpret_cast<float4*>(records + lane_index() * RECORD_SIZE);
    if (!mask) return;
#pragma unroll
    for (int i = 0; i < record.COUNT; ++i) to[i] = record.quads[i];
}

// Each round, a lane hands half of its values to a partner and takes over the partner's other half. Nine sums then
// cost 12 shuffles rather than 45, and end in nine different lanes: value i in the lanes whose index is i modulo 16.
template <int COUNT, int DISTANCE = 1> INLINE float sums_across_lanes(const float* values) {
    if constexpr (DISTANCE == LANES) {
        return values[0];
    } else {
        const bool upper = lane_index() & DISTANCE;
        float kept[(COUNT + 1) / 2];
#pragma unroll
        for (int i = 0; i < (COUNT + 1) / 2; ++i) {
            const float even = values[2 * i], odd = values[2 * i + 1 < COUNT ? 2 * i + 1 : 2 * i];
            kept[i] = (upper ? odd : even) + __shfl_xor_sync(WHOLE_WARP, upper ? even : odd, DISTANCE);
        }
        return sums_across_lanes<(COUNT + 1) / 2, 2 * DISTANCE>(kept);
    }
}

template <int COUNT> INLINE void add_lane_sums(float* record, const Floats* values) {
    const float sum = sums_across_lanes<COUNT>(values);
    if (lane_index() < COUNT) atomicAdd(record + lane_index(), sum);
}

// Each lane fetches one record into shared memory, so the warp waits for memory once a batch rather than once a record.
template <class Fields> struct Batch {
    float4 (*staged)[LANES];
    int own_index;

    INLINE Batch(const float* records, const int* indices, int count, int /* count after this batch */) {
        __shared__ float4 staging[WARPS_PER_BLOCK][Quads<Fields>::COUNT][LANES];
        staged = staging[warp_in_block()];
        own_index = indices[lane_index() < count ? lane_index() : 0];
        const Quads<Fields> record = read_record<Fields>(records, own_index);
        __syncwarp();  // slower lanes may still be reading the previous batch
#pragma unroll
        for (int i = 0; i < record.COUNT; ++i) staged[i][lane_index()] = record.quads[i];
        __syncwarp();
    }

    INLINE Fields operator[](int position) const {
        Quads<Fields> record;
#pragma unroll
        for (int i = 0; i < record.COUNT; ++i) record.quads[i] = staged[i][position];
        return record.fields;
    }

    INLINE int index(int position) const { return from_lane(own_index, position); }
};
