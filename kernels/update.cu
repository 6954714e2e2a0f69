// The projection's gradient and Adam in one pass, so that no gradient is ever written to memory. A lane is a splat.

#include "projection_gradient.cuh"

// The fields of the table that density control reads.
constexpr int PULL = 0;        // the sum over views of the norm of the gradient by the screen position
constexpr int VIEWS_SEEN = 1;
constexpr int STATISTICS = 2;

struct Update {
    SeenSplats seen;
    const Rates* rates;
    const Counts* counts;
    float first_decay;
    float second_decay;
    float* parameters;
    int* moments;  // the upper halves of two floats in each word: the first moment above the second
    float* statistics;
};

struct Adam {
    // Under the root, this acts as the paper's epsilon of 1e-15 does beside it.
    static constexpr float EPSILON_SQUARED = 1e-30f;
    static constexpr int UPPER_HALF = ~0xffff;
    const Update& args;
    Rates rates;
    int group;
    Mask seen;

    INLINE float rate(int field) const {
        return field == POSITION        ? rates.position
               : field == LOG_SCALE     ? rates.log_scale
               : field == ROTATION      ? rates.rotation
               : field == OPACITY_LOGIT ? rates.opacity_logit
               : field == HARMONICS     ? rates.colour
                                        : rates.harmonics;
    }

    template <int COUNT> INLINE void take(int field, const Floats (&gradients)[COUNT]) {
        float* parameters = group_of(args.parameters, args.seen.fields, group) + field * LANES;
        int* moments = group_of(args.moments, args.seen.fields, group) + field * LANES;
        // All loads come first: the compiler cannot know that the tables do not overlap.
        Floats value[COUNT];
        Ints packed[COUNT];
        UNROLL for (int i = 0; i < COUNT; ++i) value[i] = load(parameters + i * LANES), packed[i] = load(moments + i * LANES);
        UNROLL for (int i = 0; i < COUNT; ++i) {
            Floats first = from_bits(packed[i] & UPPER_HALF), second = from_bits((packed[i] & 0x7fff) << 16);
            first += (1 - args.first_decay) * (gradients[i] - first);
            second += (1 - args.second_decay) * (gradients[i] * gradients[i] - second);
            const Floats change = rate(field) * first * rough_inverse_root(second + EPSILON_SQUARED);
            store(parameters + i * LANES, value[i] - change);
            store(moments + i * LANES, ((bits_of(first) + rates.dither) & UPPER_HALF) | (bits_of(second) + rates.dither) >> 16);
        }
    }

    INLINE void take(int field, const Vectors& gradients) { take<3>(field, {gradients.x, gradients.y, gradients.z}); }

    INLINE void take_screen_gradient(Floats x, Floats y) {
        float* statistics = group_of(args.statistics, STATISTICS, group);
        x *= 0.5f * args.seen.view->width;
        y *= 0.5f * args.seen.view->height;
        const Floats pull = load(statistics + PULL * LANES), views = load(statistics + VIEWS_SEEN * LANES);
        store(statistics + PULL * LANES, seen ? pull + square_root(x * x + y * y) : pull);
        store(statistics + VIEWS_SEEN * LANES, seen ? views + 1 : views);
    }
};

// Splats that this view missed have no gradient, but their momentum still moves them.
KERNEL(update, Update) {
    if (args.counts->overflow) return;
    const Incoming incoming(args.seen, item);
    Adam adam = {args, *args.rates, item, incoming.seen};
    differentiate_projection(*args.seen.view, group_of(args.parameters, args.seen.fields, item), incoming, adam);
}
