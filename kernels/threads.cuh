// The CPU's counterpart of a CUDA graph: every thread walks the same list of launches and takes items as they come.

struct Launch {
    void (*kernel)(const void* arguments, int first, int last);
    const void* arguments;
    int items;
    int items_at_once;
    int taken;  // these two start at zero
    int finished;
};

// Threads wait for a launch's items, not for each other, so one that starts late or never holds nobody up.
EXPORT void run_launches(Launch* launches, int count, void (*yield_core)()) {
    constexpr int SPINS_BEFORE_YIELDING = 200;
    const FlushDenormals flushing;
    for (Launch* launch = launches; launch < launches + count; ++launch) {
        for (;;) {
            const int first = __atomic_fetch_add(&launch->taken, launch->items_at_once, __ATOMIC_RELAXED);
            if (first >= launch->items) break;
            const int last = smaller(first + launch->items_at_once, launch->items);
            launch->kernel(launch->arguments, first, last);
            __atomic_fetch_add(&launch->finished, last - first, __ATOMIC_RELEASE);
        }
        for (int spins = 0; __atomic_load_n(&launch->finished, __ATOMIC_ACQUIRE) < launch->items;) {
            if (spins < SPINS_BEFORE_YIELDING) ++spins, spin_pause();
            else yield_core();
        }
    }
}

#ifdef _WIN32
// Built without the C library, which would take zig a minute and a half to compile, a DLL needs its own entry point.
extern "C" int DllMainCRTStartup(void*, unsigned, void*) { return 1; }
#endif
