// One pass of a stable radix sort: count_digits, then scan_rows, then move_by_digit. An item is a chunk of the keys.
//
// The number of keys is read on the device. Only the tally differs between machines.

constexpr int DROPPED = -1;  // a key that the sort leaves out
constexpr int MOST_DIGITS = 1 << DIGIT_BITS;

struct SortPass {
    const int* count;
    const int* keys;
    int shift;
    int digits;  // a power of two
    int chunks;
    int* table;  // [digit][chunk]: how many keys, and after the scan how many in earlier chunks
};

struct MoveByDigit {
    SortPass sort_pass;
    const int* totals;  // of each digit
    const int* values;  // null for the keys' own positions
    int* sorted_keys;
    int* sorted_values;
    int* kept;  // how many keys were not dropped; may be null
};

struct Chunk {
    int first, last;

    INLINE Chunk(const SortPass& pass, int index) {
        const int count = *pass.count, length = divide_up(count, pass.chunks * LANES) * LANES;
        first = smaller(index * length, count);
        last = smaller(first + length, count);
    }
};

INLINE int digit_of(const SortPass& pass, int key) { return key >> pass.shift & (pass.digits - 1); }

#ifdef __CUDACC__

// A counter for each digit, in shared memory. The warp takes 32 keys at a time.
struct Tally {
    static constexpr int AHEAD = 4;  // loads in flight
    int* counters;

    INLINE Tally() {
        __shared__ int storage[WARPS_PER_BLOCK][MOST_DIGITS];
        counters = storage[warp_in_block()];
    }

    INLINE void count(const SortPass& pass, Chunk chunk) {
        __syncwarp();
#pragma unroll 4
        for (int i = chunk.first + lane_index(); i < chunk.last; i += LANES) {
            const int key = pass.keys[i];
            if (key != DROPPED) atomicAdd(counters + digit_of(pass, key), 1);
        }
        __syncwarp();
    }

    INLINE void move(const MoveByDigit& args, Chunk chunk) {
        for (int first = chunk.first; first < chunk.last; first += AHEAD * LANES) {
            int keys[AHEAD], values[AHEAD];
            UNROLL for (int round = 0; round < AHEAD; ++round) {
                const int i = first + round * LANES + lane_index();
                keys[round] = i < chunk.last ? args.sort_pass.keys[i] : DROPPED;
                values[round] = i < chunk.last && args.values ? args.values[i] : i;
            }
            UNROLL for (int round = 0; round < AHEAD; ++round) move_one(args, keys[round], values[round]);
        }
    }

    // Lanes with the same digit take consecutive places, in lane order.
    INLINE void move_one(const MoveByDigit& args, int key, int value) {
        const int digit = digit_of(args.sort_pass, key);
        const unsigned peers = __match_any_sync(WHOLE_WARP, key == DROPPED ? DROPPED : digit);
        const int rank = __popc(peers & ((1u << lane_index()) - 1));
        __syncwarp();
        const int place = counters[digit] + rank;
        __syncwarp();
        if (key == DROPPED) return;
        if (rank == 0) counters[digit] = place + __popc(peers);
        args.sorted_keys[place] = key;
        args.sorted_values[place] = value;
    }
};

#else

// A counter for each digit. One key at a time is the fastest that a CPU can do this.
struct Tally {
    int counters[MOST_DIGITS];

    INLINE void count(const SortPass& pass, Chunk chunk) {
        for (int i = chunk.first; i < chunk.last; ++i)
            counters[digit_of(pass, pass.keys[i])] += pass.keys[i] != DROPPED;
    }

    INLINE void move(const MoveByDigit& args, Chunk chunk) {
        for (int i = chunk.first; i < chunk.last; ++i) {
            const int key = args.sort_pass.keys[i];
            if (key == DROPPED) continue;
            const int place = counters[digit_of(args.sort_pass, key)]++;
            args.sorted_keys[place] = key;
            args.sorted_values[place] = args.values ? args.values[i] : i;
        }
    }
};

#endif

KERNEL(count_digits, SortPass) {
    Tally tally;
    for (int first = 0; first < args.digits; first += LANES) store(tally.counters + first, Ints(0));
    tally.count(args, Chunk(args, item));
    for (int first = 0; first < args.digits; first += LANES) {
        const Ints entry = (first + lane_index()) * args.chunks + item;
        scatter(args.table, entry, load(tally.counters + first), lanes_before(args.digits, first));
    }
}

KERNEL(move_by_digit, MoveByDigit) {
    const SortPass& pass = args.sort_pass;
    const Chunk chunk(pass, item);
    if (item > 0 && chunk.first == chunk.last) return;

    Tally tally;
    int smaller_keys = 0;
    for (int first = 0; first < pass.digits; first += LANES) {
        const Mask real = lanes_before(pass.digits, first);
        const Ints totals = load(args.totals + first, real);
        const Ints in_earlier_chunks = gather(pass.table, (first + lane_index()) * pass.chunks + item, real);
        store(tally.counters + first, smaller_keys + sum_before(totals) + in_earlier_chunks);
        smaller_keys += sum_lanes(totals);
    }
    if (item == 0 && args.kept) store_once(args.kept, smaller_keys);
    tally.move(args, chunk);
}
