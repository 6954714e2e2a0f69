// The gradient of the projection, by each parameter. A lane is a splat.

#include "harmonics.cuh"
#include "projection.cuh"

// What a picture's gradient left for each splat.
struct SeenSplats {
    const View* view;
    const int* seen_bits;
    float* footprint_gradients;  // read, and cleared for the next picture
    int fields;
};

struct Incoming {
    Mask seen;
    FootprintGradient sums;

    INLINE Incoming(const SeenSplats& args, int group) {
        const Ints bits = load(args.seen_bits + group * LANES);
        seen = (bits & SEEN) != 0;
        sums = {};
        if (!any_lane(seen)) return;
        float* records = args.footprint_gradients + group * LANES * RECORD_SIZE;
        sums = load_records<FootprintGradient>(records, seen);
        store_records(records, FootprintGradient{}, seen);
        sums.colour = {(bits & 1) != 0 ? sums.colour.x : Floats(0), (bits & 2) != 0 ? sums.colour.y : Floats(0),
                       (bits & 4) != 0 ? sums.colour.z : Floats(0)};
    }
};

// Hands the gradients of the harmonics to the sink, and returns what the colour adds to that of the position.
template <class Sink>
INLINE Vectors differentiate_colour(const View& view, const float* splats, const Incoming& incoming, Sink& sink) {
    const Sight sight(view, load_vectors(splats + POSITION * LANES));
    Vectors by_direction = {};
    for_each_harmonic(sight.direction, view.sh_degree, [&](int index, const Harmonic& harmonic) {
        const int field = HARMONICS + 3 * index;
        const Floats by_value = dot(incoming.sums.colour, load_vectors(splats + field * LANES));
        if (index > 0) by_direction = by_direction + scaled(harmonic.slope, by_value);
        sink.take(field, where(incoming.seen, scaled(incoming.sums.colour, harmonic.value)));
    });
    const Vectors sideways = by_direction - scaled(sight.direction, dot(by_direction, sight.direction));
    return scaled(sideways, sight.inverse_distance);
}

// The gradient by the footprint's centre and by the two spreads.
struct ScreenGradient {
    Floats pixel[2];
    Vectors spread[2];

    INLINE ScreenGradient(const View& view, const Projection& splat, const FootprintGradient& sums) {
        // With W the matrix that takes an offset to (u, v), the inverse covariance is W' W / WHITENED.
        const Footprint<Floats>& shape = splat.footprint;
        const Floats u_per_x = shape.u_per_x / WHITENED, u_per_y = shape.u_per_y / WHITENED;
        const Floats v_per_x = shape.v_per_x / WHITENED;
        pixel[0] = u_per_x * sums.gu + v_per_x * sums.gv;
        pixel[1] = u_per_y * sums.gu;

        // Anti-aliasing adds half of ln(sharp determinant) - ln(blurred determinant) to ln(alpha).
        const Vectors &across = splat.axes[0].spread, &down = splat.axes[1].spread;
        const Floats blurred = view.antialiased ? sums.g * WHITENED : Floats(0);
        const Vectors u = scaled(across, u_per_x) + scaled(down, u_per_y), v = scaled(across, v_per_x);
        const Vectors by_u = scaled(u, sums.guu - blurred) + scaled(v, sums.guv);
        const Vectors by_v = scaled(u, sums.guv) + scaled(v, sums.gvv - blurred);
        spread[0] = scaled(by_u, u_per_x) + scaled(by_v, v_per_x);
        spread[1] = scaled(by_u, u_per_y);
        if (view.antialiased) {
            const Vectors sharp = scaled(splat.normal, sums.g / dot(splat.normal, splat.normal));
            spread[0] = spread[0] + cross(down, sharp);
            spread[1] = spread[1] + cross(sharp, across);
        }
    }
};

INLINE Vectors position_gradient(const View& view, const Projection& splat, const ScreenGradient& screen,
                                 Floats by_depth) {
    Floats by_coordinate[2];
    UNROLL for (int i = 0; i < 2; ++i) {
        const ScreenAxis& axis = splat.axes[i];
        by_coordinate[i] = screen.pixel[i] * axis.zoom;
        if (view.orthographic) continue;
        const Vectors by_jacobian = times(splat.rotation, screen.spread[i] * splat.scale);
        const Floats by_slant = -axis.zoom * dot(by_jacobian, view.rotation[2]);
        by_coordinate[i] += axis.slant == axis.ray ? by_slant * splat.inverse_depth : Floats(0);
        by_depth -= by_coordinate[i] * axis.ray + dot(by_jacobian, axis.jacobian) * splat.inverse_depth;
    }
    return transpose_times(view.rotation, Vectors{by_coordinate[0], by_coordinate[1], by_depth});
}

// A small turn t about the splat's own axes takes q to q (1, t / 2). So the gradient by the unit quaternion is
// 2 q (0, torque), which already lies in the sphere's tangent plane.
INLINE void quaternion_gradient(const Projection& splat, const ScreenGradient& screen, Floats (&gradient)[4]) {
    Vectors torque = {};
    UNROLL for (int i = 0; i < 2; ++i) torque = torque + cross(screen.spread[i] * splat.scale, splat.axes[i].turned);
    torque = scaled(torque, 2 * splat.inverse_length);
    const Vectors imaginary = {splat.quaternion[1], splat.quaternion[2], splat.quaternion[3]};
    const Vectors turned = scaled(torque, splat.quaternion[0]) + cross(imaginary, torque);
    gradient[0] = -dot(imaginary, torque), gradient[1] = turned.x, gradient[2] = turned.y, gradient[3] = turned.z;
}

// Hands every gradient to sink.take(field, values). A sink may change a field once it has been handed its gradient.
// sink.observe sees what the gradients were made from.
template <class Sink>
INLINE void differentiate_projection(const View& view, const float* splats, const Incoming& incoming, Floats by_depth,
                                     Sink& sink) {
    const Mask seen = incoming.seen;
    const Vectors from_colour = differentiate_colour(view, splats, incoming, sink);
    const Projection splat(view, splats);
    const ScreenGradient screen(view, splat, incoming.sums);

    const Vectors position = position_gradient(view, splat, screen, by_depth) + from_colour;
    const Vectors log_scale = screen.spread[0] * splat.axes[0].spread + screen.spread[1] * splat.axes[1].spread;
    const Floats opacity_logit[] = {seen ? incoming.sums.g * (1 - splat.opacity) : Floats(0)};
    Floats quaternion[4];
    quaternion_gradient(splat, screen, quaternion);
    UNROLL for (int i = 0; i < 4; ++i) quaternion[i] = seen ? quaternion[i] : Floats(0);

    sink.observe(splat, screen, incoming.sums);
    sink.take(POSITION, where(seen, position));
    sink.take(LOG_SCALE, where(seen, log_scale));
    sink.take(ROTATION, quaternion);
    sink.take(OPACITY_LOGIT, opacity_logit);
}
