// For tests only: runs a grid with each thread of a block as a fibre.
//
// A lane runs alone until it reaches a shuffle, vote or barrier. Lanes, warps and blocks take their turns in a
// shuffled order, so code that counts on lock-step or on launch order goes wrong here as it may on a GPU.

#define EMULATOR_ITSELF
#include "cuda.cuh"

#include <ucontext.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace emulator {

constexpr int WARP = 32, MOST_THREADS = 128, STACK_BYTES = 1 << 16;

struct Fibre {
    void* resume_at[5];
    bool finished;
    Collective waiting_for;
    unsigned offered;
    unsigned barriers;  // passed so far
};

static Fibre fibres[MOST_THREADS];
alignas(64) static char stacks[MOST_THREADS][STACK_BYTES];
static unsigned exchanged[MOST_THREADS];
static void* scheduler[5];
static unsigned thread, block;
static void (*kernel)(const void* arguments, int items);
static const void* arguments;
static int items;
static std::string fault;

static void report(const std::string& problem) {
    if (fault.empty()) fault = problem + " in block " + std::to_string(block) + ", thread " + std::to_string(thread);
}

// Unlike swapcontext, these builtins make no system call. The sanitizers must not take them for an exception.
#define UNWATCHED __attribute__((noipa, no_sanitize("address", "undefined")))
UNWATCHED static void jump(void** to) { __builtin_longjmp(to, 1); }
UNWATCHED static void hand_over(void** from, void** to) {
    if (!__builtin_setjmp(from)) jump(to);
}

static void fibre_main() {
    for (;;) {
        hand_over(fibres[thread].resume_at, scheduler);
        kernel(arguments, items);
        fibres[thread].finished = true;
    }
}

UNWATCHED static void start_fibre() {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stacks[thread], 0, STACK_BYTES};
    makecontext(&context, fibre_main, 0);
    if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

Index thread_index() { return {thread}; }
Index block_index() { return {block}; }

const unsigned* exchange(Collective kind, unsigned mask, unsigned offered) {
    if (mask != ~0u) report("a collective of part of a warp");
    Fibre& fibre = fibres[thread];
    fibre.waiting_for = kind;
    fibre.offered = offered;
    hand_over(fibre.resume_at, scheduler);
    fibre.barriers += kind == BARRIER;
    return exchanged + thread / WARP * WARP;
}

#include "races.cuh"

// Runs each lane up to its next collective. Returns whether any is left.
static bool advance_warp(int warp, const std::vector<int>& lane_order) {
    Fibre* lanes = fibres + warp * WARP;
    for (const int lane : lane_order) {
        thread = warp * WARP + lane;
        if (!lanes[lane].finished) hand_over(scheduler, lanes[lane].resume_at);
    }
    bool running = false;
    for (int lane = 0; lane < WARP; ++lane) {
        const Fibre& fibre = lanes[lane];
        if (fibre.finished != lanes->finished || (!fibre.finished && fibre.waiting_for != lanes->waiting_for))
            report("lanes have diverged at a collective");
        exchanged[warp * WARP + lane] = fibre.offered;
        running |= !fibre.finished;
    }
    return running;
}

static std::vector<int> shuffled(int count, std::minstd_rand& random) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    return order;
}

// Returns the first fault, or an empty string.
extern "C" const char* launch(decltype(kernel) function, int blocks, int threads, const void* packed, int count) {
    static std::minstd_rand random;
    static bool fibres_idle = false;
    if (threads > MOST_THREADS || threads % WARP) return "the emulator takes whole warps, four at most";
    for (thread = 0; !fibres_idle && thread < MOST_THREADS; ++thread) start_fibre();
    fibres_idle = false;  // a fault leaves them in the middle of the kernel

    kernel = function, arguments = packed, items = count;
    fault.clear();
    global_words.clear();
    for (const int next : shuffled(blocks, random)) {
        block = next;
        shared_words.clear();
        for (Fibre& fibre : fibres) fibre.finished = false, fibre.barriers = 0;
        const std::vector<int> lane_order = shuffled(WARP, random);
        std::vector<int> warps = shuffled(threads / WARP, random);
        while (!warps.empty()) {
            std::erase_if(warps, [&](int warp) { return !advance_warp(warp, lane_order); });
            if (!fault.empty()) return fault.c_str();
        }
    }
    fibres_idle = true;
    return "";
}

}  // namespace emulator
