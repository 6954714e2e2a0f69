// The projection's gradient and Adam in one pass, so that no gradient is ever written to memory. A lane is a splat.

#include "projection_gradient.cuh"

// The fields of the table that density control reads.
constexpr int VIEWS_SEEN = 0;
constexpr int PULL = 1;  // the sum over views of the norm of the gradient by the screen position
constexpr int TUG = 2;   // like PULL, but pixels that pull in opposite directions add up instead of cancelling
constexpr int PEAK_WEIGHT = 3;  // the most pixels that the splat made up of any view
constexpr int STATISTICS = 4;

struct Update {
    SeenSplats seen;
    const Rates* rates;
    const Counts* counts;
    float first_decay;
    float second_decay;
    int sparse;  // leave the splats that had no part in the picture as they are
    float* parameters;
    int* moments;  // the upper halves of two floats in each word: the first moment above the second
    float* statistics;  // may be null
};

struct Adam {
    // Under the root, this acts as the paper's epsilon of 1e-15 does beside it.
    static constexpr float EPSILON_SQUARED = 1e-30f;
    static constexpr int UPPER_HALF = ~0xffff;
    static constexpr int SECOND_BAND = HARMONICS + 3 * 4;
    const Update& args;
    Rates rates;
    int group;
    Mask seen, moving;
    Floats size;  // the largest scale, once `observe` has run

    INLINE Floats rate(int field) const {
        if (field == POSITION) return rates.position + rates.position_per_size * size;
        return field == LOG_SCALE     ? rates.log_scale
               : field == ROTATION      ? rates.rotation
               : field == OPACITY_LOGIT ? rates.opacity_logit
               : field == HARMONICS     ? rates.colour
               : field < SECOND_BAND    ? rates.harmonics
                                        : rates.fine_harmonics;
    }

    template <int COUNT> INLINE void take(int field, const Floats (&gradients)[COUNT]) {
        float* parameters = group_of(args.parameters, args.seen.fields, group) + field * LANES;
        int* moments = group_of(args.moments, args.seen.fields, group) + field * LANES;
        // All loads come first: the compiler cannot know that the tables do not overlap.
        Floats value[COUNT];
        Ints packed[COUNT];
        UNROLL for (int i = 0; i < COUNT; ++i) {
            value[i] = load(parameters + i * LANES);
            packed[i] = load(moments + i * LANES);
        }
        UNROLL for (int i = 0; i < COUNT; ++i) {
            Floats first = from_bits(packed[i] & UPPER_HALF), second = from_bits((packed[i] & 0x7fff) << 16);
            first += (1 - args.first_decay) * (gradients[i] - first);
            second += (1 - args.second_decay) * (gradients[i] * gradients[i] - second);
            const Floats change = rate(field) * first * rough_inverse_root(second + EPSILON_SQUARED);
            const Ints upper = (bits_of(first) + rates.dither) & UPPER_HALF;
            const Ints lower = (bits_of(second) + rates.dither) >> 16;
            store(parameters + i * LANES, moving ? value[i] - change : value[i]);
            store(moments + i * LANES, moving ? upper | lower : packed[i]);
        }
    }

    INLINE void take(int field, const Vectors& gradients) { take<3>(field, {gradients.x, gradients.y, gradients.z}); }

    // Comes before the gradient of the position, whose rate needs `size`.
    INLINE void observe(const Projection& splat, const ScreenGradient& screen, const FootprintGradient& sums) {
        size = larger(larger(splat.scale.x, splat.scale.y), splat.scale.z);
        if (!args.statistics) return;
        const View& view = *args.seen.view;
        const Footprint<Floats>& shape = splat.footprint;
        const Vectors pull = {0.5f * view.width * screen.pixel[0], 0.5f * view.height * screen.pixel[1], 0.0f};
        const Vectors steepness = {shape.u_per_x, shape.u_per_y, shape.v_per_x};
        const float pixels = view.width * view.height;  // the loss is a mean over them
        const Floats tug = pixels * sums.depth_or_unrest * square_root(dot(steepness, steepness));

        float* statistics = group_of(args.statistics, STATISTICS, group);
        Floats values[STATISTICS];
        UNROLL for (int i = 0; i < STATISTICS; ++i) values[i] = load(statistics + i * LANES);
        values[VIEWS_SEEN] += 1;
        values[PULL] += square_root(dot(pull, pull));
        values[TUG] += tug;
        values[PEAK_WEIGHT] = larger(values[PEAK_WEIGHT], sums.weight);
        UNROLL for (int i = 0; i < STATISTICS; ++i) store(statistics + i * LANES, values[i], seen);
    }
};

KERNEL(update, Update) {
    if (args.counts->overflow) return;
    Incoming incoming(args.seen, item);
    if (args.sparse) incoming.seen = incoming.seen & (incoming.sums.g != 0);
    const Mask moving = args.sparse ? incoming.seen : all_lanes();
    if (!any_lane(moving)) return;
    Adam adam = {args, *args.rates, item, incoming.seen, moving, 0.0f};
    differentiate_projection(*args.seen.view, group_of(args.parameters, args.seen.fields, item), incoming, 0.0f, adam);
}
