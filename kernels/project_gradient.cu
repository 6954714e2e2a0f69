// The parameters' gradients as a table, for callers with an optimiser of their own.

#include "projection_gradient.cuh"

struct ProjectGradient {
    SeenSplats seen;
    const float* parameters;
    float* gradients;  // must hold zeros
};

struct GradientTable {
    float* gradients;

    template <int COUNT> INLINE void take(int field, const Floats (&values)[COUNT]) {
        UNROLL for (int i = 0; i < COUNT; ++i) store(gradients + (field + i) * LANES, values[i]);
    }
    INLINE void take(int field, const Vectors& values) { take<3>(field, {values.x, values.y, values.z}); }
    INLINE void observe(const Projection&, const ScreenGradient&, const FootprintGradient&) {}
};

KERNEL(project_gradient, ProjectGradient) {
    const Incoming incoming(args.seen, item);
    if (!any_lane(incoming.seen)) return;
    GradientTable table = {group_of(args.gradients, args.seen.fields, item)};
    const float* splats = group_of(args.parameters, args.seen.fields, item);
    differentiate_projection(*args.seen.view, splats, incoming, incoming.sums.depth_or_unrest, table);
}
