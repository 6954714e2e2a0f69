// From a splat's parameters to its footprint. The gradient needs the same steps, so they are kept.

constexpr float BLUR = 0.3f;             // px^2, added to every footprint
constexpr float ANTIALIASED_BLUR = 0.1f;  // Mip-Splatting's, which opacity then makes up for
constexpr float JACOBIAN_MARGIN = 0.15f;  // of the picture. Further out, the linearised projection would blow up
constexpr float WHITENED = LOG2_E / 2;    // u^2 + v^2 for each unit of squared Mahalanobis distance

// One axis of the screen.
struct ScreenAxis {
    Floats ray;         // x / z or y / z
    Floats slant;       // the ray as the Jacobian takes it
    Floats pixel;       // of the splat's centre
    Floats zoom;        // pixels for each unit of length
    Vectors jacobian;   // pixels for each unit along the world's axes
    Vectors turned;     // ... along the splat's axes
    Vectors spread;     // ... for each standard deviation. The covariance is the spreads' dot products
};

struct Projection {
    Floats depth, inverse_depth;
    Floats quaternion[4], inverse_length;
    Vectors rotation[3];  // world from splat
    Vectors scale;
    ScreenAxis axes[2];
    Vectors normal;  // the cross product of the spreads: its square is the determinant before the blur
    Floats opacity;
    Footprint<Floats> footprint;  // without its colour

    INLINE Projection(const View& view, const float* splats) {
        const Vectors local = times(view.rotation, load_vectors(splats + POSITION * LANES) - view.position);
        depth = local.z;
        inverse_depth = view.orthographic ? Floats(1) : 1 / larger(depth, view.near);
        read_shape(splats);
        axes[0] = screen_axis(view, 0, local.x, view.width);
        axes[1] = screen_axis(view, 1, local.y, view.height);
        opacity = 1 / (1 + exponential(-load(splats + OPACITY_LOGIT * LANES)));
        make_footprint(view);
    }

    INLINE void read_shape(const float* splats) {
        Floats length_squared = 1e-30f;
        UNROLL for (int i = 0; i < 4; ++i) {
            quaternion[i] = load(splats + (ROTATION + i) * LANES);
            length_squared += quaternion[i] * quaternion[i];
        }
        inverse_length = 1 / square_root(length_squared);
        UNROLL for (int i = 0; i < 4; ++i) quaternion[i] *= inverse_length;

        const Floats w = quaternion[0], x = quaternion[1], y = quaternion[2], z = quaternion[3];
        rotation[0] = {1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)};
        rotation[1] = {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)};
        rotation[2] = {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)};

        const Vectors log_scale = load_vectors(splats + LOG_SCALE * LANES);
        scale = {exponential(log_scale.x), exponential(log_scale.y), exponential(log_scale.z)};
    }

    INLINE ScreenAxis screen_axis(const View& view, int index, Floats coordinate, int size) const {
        const float focal = view.focal[index], centre = view.principal_point[index];
        const float low = (-JACOBIAN_MARGIN * size - centre) / focal;
        const float high = ((1 + JACOBIAN_MARGIN) * size - centre) / focal;
        ScreenAxis axis;
        axis.ray = coordinate * inverse_depth;
        axis.slant = view.orthographic ? Floats(0) : clamped(axis.ray, low, high);
        axis.pixel = axis.ray * focal + centre;
        axis.zoom = focal * inverse_depth;
        axis.jacobian = scaled(view.rotation[index], axis.zoom) - scaled(view.rotation[2], axis.zoom * axis.slant);
        axis.turned = transpose_times(rotation, axis.jacobian);
        axis.spread = axis.turned * scale;
        return axis;
    }

    INLINE void make_footprint(const View& view) {
        const Vectors &across = axes[0].spread, &down = axes[1].spread;
        const float blur = view.antialiased ? ANTIALIASED_BLUR : BLUR;
        const Floats xx = dot(across, across) + blur, xy = dot(across, down), yy = dot(down, down);
        normal = cross(across, down);
        const Floats sharp_determinant = dot(normal, normal);
        const Floats determinant = sharp_determinant + blur * (xx + yy);  // only sums, so nothing cancels

        footprint.x = axes[0].pixel;
        footprint.y = axes[1].pixel;
        footprint.v_per_x = square_root(WHITENED / xx);
        footprint.u_per_y = square_root(WHITENED * xx / determinant);
        footprint.u_per_x = -footprint.u_per_y * xy / xx;
        const Floats peak = view.antialiased ? opacity * square_root(sharp_determinant / determinant) : opacity;
        footprint.log_opacity = log_two(larger(peak, LEAST_ALPHA / 2));
        footprint.depth = depth;
    }
};

// project leaves these bits for each splat: SEEN if it touches a tile, and 1, 2 and 4 if its red, green and blue are
// above zero. A colour that was clamped at zero has no gradient.
constexpr int SEEN = 8;
