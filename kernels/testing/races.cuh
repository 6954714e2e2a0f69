// For tests only: finds the data races of a launch, whichever order its fibres happened to run in.
//
// Kernels built with -fsanitize=thread call these hooks at each access. Two accesses of a word race if one writes, they
// are not both atomic, and they come from different warps, or from different lanes with no __syncwarp between them.

constexpr int NOBODY = -1, SEVERAL = -2;

struct Accessors {
    int warp = NOBODY, lane = NOBODY;
    unsigned barriers = 0;

    bool race_with(const Accessors& now) const {
        return warp != NOBODY && (warp != now.warp || (lane != now.lane && barriers == now.barriers));
    }

    void add(const Accessors& now) {
        if (!race_with(now)) *this = now;
        else if (warp != now.warp) warp = SEVERAL;
        else lane = SEVERAL;
    }
};

enum Access { READ, WRITE, ATOMIC };

struct Word {
    Accessors by[3];
};

static std::unordered_map<size_t, Word> global_words, shared_words;

// The kernels' only static variables are their shared memory.
extern "C" __attribute__((visibility("hidden"))) const char __bss_start[], _end[];

static bool within(const void* address, const void* start, size_t bytes) {
    return size_t(address) - size_t(start) < bytes;
}

static void watch(const void* address, size_t bytes, Access access) {
    if (within(address, stacks, sizeof stacks) || within(address, exchanged, sizeof exchanged)) return;
    const bool shared = within(address, __bss_start, size_t(_end) - size_t(__bss_start));
    const Accessors now = {int((block * MOST_THREADS + thread) / WARP), int(thread % WARP), fibres[thread].barriers};
    for (size_t index = size_t(address) / 4; index <= (size_t(address) + bytes - 1) / 4; ++index) {
        Word& word = (shared ? shared_words : global_words)[index];
        if (shared && access != WRITE && word.by[WRITE].warp == NOBODY)
            report("shared memory is read before it is written");
        for (const Access earlier : {READ, WRITE, ATOMIC})
            if ((earlier != access || access == WRITE) && word.by[earlier].race_with(now))
                report(shared ? "a race in shared memory" : "a race in global memory");
        word.by[access].add(now);
    }
}

static bool watching = false;

template <class T> static void add(T* address, T value) {
    if (watching) watch(address, sizeof value, ATOMIC);
    *address += value;
}
void add_atomically(float* address, float value) { add(address, value); }
void add_atomically(int* address, int value) { add(address, value); }

#define HOOKS(bytes)                                                                     \
    extern "C" void __tsan_read##bytes(void* address) { watch(address, bytes, READ); }   \
    extern "C" void __tsan_write##bytes(void* address) { watch(address, bytes, WRITE); }
HOOKS(1) HOOKS(4) HOOKS(8) HOOKS(16)

extern "C" void __tsan_read_range(void* address, size_t bytes) { watch(address, bytes, READ); }
extern "C" void __tsan_write_range(void* address, size_t bytes) { watch(address, bytes, WRITE); }
extern "C" void __tsan_init() { watching = true; }
