// What changes from one training step to the next. The host plans many steps ahead and then replays the same launches.

// Learning rates, with any bias correction of Adam folded in.
struct Rates {
    float position;
    float position_per_size;  // added for each unit of a splat's largest scale: a large splat has further to go
    float log_scale;
    float rotation;
    float opacity_logit;
    float colour;
    float harmonics;       // of the first band
    float fine_harmonics;  // of the others
    int dither;  // below 2^16, and spread evenly over the steps: added to a moment's bits before they are cut to 16
};

// How much brighter a photo is than the splats should be: gain (1 + vignette rho), where rho is the squared distance
// from the picture's centre, and 1 in its corners.
struct Exposure {
    float gain[3];
    float vignette;
};

// A photo's planes of bytes, each `width` by `height` and followed by at least LANES more bytes.
struct Photo {
    const unsigned char* colour;
    const unsigned char* alpha;  // may be null
    const unsigned char* mask;   // 0 where a pixel is to be ignored; may be null
};

struct Step {
    Photo photo;
    Exposure exposure;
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
