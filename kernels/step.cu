// What changes from one training step to the next. The host plans many steps ahead and then replays the same launches.

// Learning rates, with Adam's bias corrections folded in.
struct Rates {
    float position;
    float log_scale;
    float rotation;
    float opacity_logit;
    float colour;
    float harmonics;
    int dither;  // below 2^16, and spread evenly over the steps: added to a moment's bits before they are cut to 16
};

// A photo's planes of bytes, each `width` by `height` and followed by at least LANES more bytes.
struct Photo {
    const unsigned char* colour;
    const unsigned char* alpha;  // may be null
    const unsigned char* mask;   // 0 where a pixel is to be ignored; may be null
};

struct Step {
    Photo photo;
    View view;
    Rates rates;
    int slot;  // where its loss is added up
};

struct BeginStep {
    const Step* plan;
    const Counts* counts;
    int* begun;  // how many steps of the plan. After an overflow, the last of them is the one to repeat
    Step* step;
};

// A single item.
KERNEL(begin_step, BeginStep) {
    if (args.counts->overflow) return;
    constexpr int WORDS = sizeof(Step) / sizeof(int);
    const int index = *args.begun;
    const int* from = reinterpret_cast<const int*>(args.plan + index);
    for (int first = 0; first < WORDS; first += LANES) {
        const Mask real = lanes_before(WORDS, first);
        store(reinterpret_cast<int*>(args.step) + first, load(from + first, real), real);
    }
    store_once(args.begun, index + 1);
}
