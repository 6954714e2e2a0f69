// Lanes as one of clang's vectors. lanes.cuh says what each operation does.

// Lambdas too must be inlined, or the vectors that they capture stay in memory. all.cu ends the pragma.
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#define INLINE inline

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

#define KERNEL(name, Arguments)                                                \
    static INLINE void name##_item(const Arguments& args, int item);           \
    EXPORT void name(const Arguments* shared, int first, int last) {           \
        const Arguments args = *shared;                                        \
        for (int item = first; item < last; ++item) name##_item(args, item);   \
    }                                                                          \
    static INLINE void name##_item(const Arguments& args, int item)

template <class T> using Lanes = T __attribute__((ext_vector_type(LANES)));
using Floats = Lanes<float>;
using Ints = Lanes<int>;
using Mask = Ints;  // all bits set, or none

constexpr int SHORT_RUN = 0;  // a vector writes consecutive values in one go, and scattered ones slowly

#include "simd_math.cuh"

template <class Sequence, int... LANE> struct Shuffles {
    static INLINE Ints index() { return Ints{LANE...}; }
    static INLINE Floats evens(Floats a, Floats b) { return __builtin_shufflevector(a, b, 2 * LANE...); }
    static INLINE Floats odds(Floats a, Floats b) { return __builtin_shufflevector(a, b, 2 * LANE + 1 ...); }
    template <int HALF> static INLINE Floats interleave(Floats a, Floats b) {
        return __builtin_shufflevector(a, b, HALF * LANES / 2 + LANE / 2 + LANE % 2 * LANES...);
    }
    template <int DISTANCE> static INLINE Ints shift_up(Ints a) {
        return __builtin_shufflevector(Ints(0), a, LANES + LANE - DISTANCE...);
    }
};
using Shuffle = __make_integer_seq<Shuffles, int, LANES>;

INLINE Ints lane_index() { return Shuffle::index(); }
INLINE Lanes<bool> as_bools(Mask mask) { return __builtin_convertvector(mask < 0, Lanes<bool>); }

template <class T> INLINE Lanes<T> load(const T* from) {
    Lanes<T> value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}
template <class T> INLINE Lanes<T> load(const T* from, Mask mask) {
    return __builtin_masked_load(as_bools(mask), from, Lanes<T>(0));
}
template <class T> INLINE Lanes<T> gather(const T* from, Ints index, Mask mask) {
    return __builtin_masked_gather(as_bools(mask), index, from, Lanes<T>(0));
}
INLINE Floats load_bytes(const unsigned char* from) { return __builtin_convertvector(load(from), Floats); }

template <class T> INLINE void store(T* to, Lanes<T> value) { __builtin_memcpy(to, &value, sizeof value); }
template <class T> INLINE void store(T* to, Lanes<T> value, Mask mask) {
    __builtin_masked_store(as_bools(mask), value, to);
}
template <class T> INLINE void scatter(T* to, Ints index, Lanes<T> value, Mask mask) {
    __builtin_masked_scatter(as_bools(mask), index, value, to);
}
INLINE void prefetch(const void* address) { __builtin_prefetch(address); }

template <class T> INLINE void store_once(T* to, T value) { *to = value; }

INLINE Floats load_block(const float* from, int stride) {
    Floats block;
    for (int row = 0; row < LANES / TILE_WIDTH; ++row) {
        __builtin_memcpy(reinterpret_cast<float*>(&block) + row * TILE_WIDTH, from + row * stride, 4 * TILE_WIDTH);
        __builtin_prefetch(from + (row + TILE_HEIGHT) * stride);  // the next tile is the one below
    }
    return block;
}
INLINE void store_block(float* to, int stride, Floats block) {
    for (int row = 0; row < LANES / TILE_WIDTH; ++row)
        __builtin_memcpy(to + row * stride, reinterpret_cast<float*>(&block) + row * TILE_WIDTH, 4 * TILE_WIDTH);
}

INLINE unsigned lane_bits(Mask mask) { return __builtin_bit_cast(unsigned _BitInt(LANES), as_bools(mask)); }
INLINE bool any_lane(Mask mask) { return __builtin_reduce_or(mask) < 0; }
INLINE int lowest_bit(unsigned bits) { return __builtin_ctz(bits); }
INLINE int from_lane(Ints value, int lane) { return value[lane]; }
INLINE int sum_lanes(Ints value) { return __builtin_reduce_add(value); }

template <int DISTANCE = 1> INLINE Ints sum_through(Ints value) {
    if constexpr (DISTANCE == LANES) return value;
    else return sum_through<2 * DISTANCE>(value + Shuffle::shift_up<DISTANCE>(value));
}
INLINE Ints sum_before(Ints value) { return sum_through(value) - value; }

// Fields by lane and lanes by field are transposes. Seen as one long array, four perfect shuffles turn one into the
// other, whatever the lane count, and cost far less than a scatter or a gather a field.
struct Transposition {
    static_assert(RECORD_SIZE == 16, "four shuffles");
    Floats rows[16];

    template <bool TO_RECORDS, int ROUNDS = 4> INLINE Transposition transposed() const {
        Transposition next;
#pragma unroll
        for (int i = 0; i < 8; ++i) {
            if constexpr (TO_RECORDS) {
                next.rows[2 * i] = Shuffle::interleave<0>(rows[i], rows[i + 8]);
                next.rows[2 * i + 1] = Shuffle::interleave<1>(rows[i], rows[i + 8]);
            } else {
                next.rows[i] = Shuffle::evens(rows[2 * i], rows[2 * i + 1]);
                next.rows[i + 8] = Shuffle::odds(rows[2 * i], rows[2 * i + 1]);
            }
        }
        if constexpr (ROUNDS == 1) return next;
        else return next.transposed<TO_RECORDS, ROUNDS - 1>();
    }
};

template <class Fields> INLINE Fields load_records(const float* records, Mask mask) {
    Transposition table;
    for (int i = 0; i < RECORD_SIZE; ++i) table.rows[i] = load(records + i * LANES);
    table = table.transposed<false>();
    Fields fields;
    for (int i = 0; i < int(sizeof fields / sizeof(Floats)); ++i)
        reinterpret_cast<Floats*>(&fields)[i] = mask ? table.rows[i] : Floats(0);
    return fields;
}

// Lanes outside the mask may be written or not.
template <class Fields> INLINE void store_records(float* records, const Fields& fields, Mask) {
    Transposition table = {};
    __builtin_memcpy(&table, &fields, sizeof fields);
    table = table.transposed<true>();
    for (int i = 0; i < RECORD_SIZE; ++i) store(records + i * LANES, table.rows[i]);
}

using Record = float __attribute__((ext_vector_type(RECORD_SIZE)));

// Each round adds neighbouring lanes and packs two vectors into one, until the sums stand side by side.
template <int COUNT, int WIDTH = LANES> INLINE Record sums_across_lanes(const Floats* values) {
    if constexpr (WIDTH > 1) {
        Floats packed[(COUNT + 1) / 2];
#pragma unroll
        for (int i = 0; i < (COUNT + 1) / 2; ++i) {
            const Floats a = values[2 * i], b = 2 * i + 1 < COUNT ? values[2 * i + 1] : Floats(0);
            packed[i] = Shuffle::evens(a, b) + Shuffle::odds(a, b);
        }
        return sums_across_lanes<(COUNT + 1) / 2, WIDTH / 2>(packed);
    } else {
        Record sums = 0;
        __builtin_memcpy(&sums, values, COUNT * LANES < RECORD_SIZE ? 4 * COUNT * LANES : sizeof sums);
        return sums;
    }
}

// A record's last word is its lock: one exchange is cheaper than an atomic add a value. The adds stay clear of that
// word, since a wide load that overlaps a narrow store has to wait for it.
template <int COUNT> INLINE void add_lane_sums(float* record, const Floats* values) {
    static_assert(COUNT <= 12, "eight values and then four");
    const Record sums = sums_across_lanes<COUNT>(values);
    int* lock = reinterpret_cast<int*>(record + RECORD_SIZE - 1);
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)) spin_pause();
    *reinterpret_cast<decltype(sums.lo + 0)*>(record) += sums.lo;
    *reinterpret_cast<decltype(sums.hi.lo + 0)*>(record + 8) += sums.hi.lo;
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

template <class Fields> struct Batch {
    const float* records;
    const int* indices;

    INLINE Batch(const float* records, const int* indices, int count, int count_after)
        : records(records), indices(indices) {
        for (int i = count; i < count + (count_after < LANES ? count_after : LANES); ++i)
            __builtin_prefetch(records + indices[i] * RECORD_SIZE);
    }

    INLINE const Fields& operator[](int position) const {
        return *reinterpret_cast<const Fields*>(records + indices[position] * RECORD_SIZE);
    }

    INLINE int index(int position) const { return indices[position]; }
};
