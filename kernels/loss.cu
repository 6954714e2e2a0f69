// L1, SSIM and their gradient: pair_pixels, then score_pixels, then loss_gradient.
//
// An item is a patch of one colour channel, LANES wide and `patch_height` high, and a lane is a column of it. The
// working planes have a margin of zeros around the picture, so the blurs need no tests at its edges.

constexpr int WINDOW_RADIUS = 5;
constexpr int WINDOW = 2 * WINDOW_RADIUS + 1;

// The fields of the records in which a step's sums are added up, one record a channel.
constexpr int ABSOLUTE_ERROR = 0;
constexpr int SQUARED_ERROR = 1;
constexpr int SIMILARITY = 2;
constexpr int BRIGHTNESS = 3;  // three sums of the render: times 1, rho and rho^2 (see Exposure)
constexpr int EXCESS = 6;      // two sums of the photo's excess over the render: times 1 and rho
constexpr int SUMS = 8;

constexpr float BURNT_OUT = 0.98f;  // a photo's value from which the true brightness may be anything higher
constexpr float SOLID = 0.98f;      // a photo's alpha from which the background hardly shows

// Each channel's working planes.
constexpr int RENDERED = 0;
constexpr int TARGET = 1;
constexpr int BY_MEAN = 2;  // the SSIM's derivatives by the three blurs that the render enters
constexpr int BY_SQUARES = 3;
constexpr int BY_PRODUCT = 4;
constexpr int WORKING_PLANES = 5;

struct Loss {
    const Step* step;
    const Counts* counts;
    const float* picture;
    float* picture_gradient;
    Strides strides;
    float* working;  // the first pixel, inside the margin
    Strides working_strides;
    int patch_height;
    float ssim_weight;
    float* sums;
};

struct Patch {
    const Loss& args;
    int width, height;
    int channel, left, top, bottom;

    // Patches also cover the margin to the right and below, where a larger picture may have been before.
    INLINE Patch(const Loss& args, int item)
        : args(args), width(args.step->view.width), height(args.step->view.height) {
        const int columns = divide_up(width + WINDOW_RADIUS, LANES);
        channel = item / columns % 3;
        left = item % columns * LANES;
        top = item / columns / 3 * args.patch_height;
        bottom = smaller(top + args.patch_height, height + WINDOW_RADIUS);
    }

    INLINE bool is_idle() const { return top >= bottom || args.counts->overflow; }
    INLINE Mask inside(int y) const { return lanes_before(y < height ? width : 0, left); }
    INLINE int pixel(int plane, int y) const { return plane * args.strides.plane + y * args.strides.row + left; }
    INLINE Floats from_photo(const unsigned char* plane, int y) const {
        return load_bytes(plane + y * width + left) * (1.0f / 255);
    }

    INLINE float* sums() const { return args.sums + (3 * args.step->slot + channel) * RECORD_SIZE; }

    INLINE Floats rho(int y) const {
        const Floats dx = to_floats(2 * (left + lane_index()) + (1 - width));
        const float dy = 2 * y + 1 - height;
        return (dx * dx + dy * dy) * (1.0f / (width * width + height * height));
    }

    INLINE float* working(int plane, int y) const {
        const Strides& strides = args.working_strides;
        return args.working + (long long)(channel * WORKING_PLANES + plane) * strides.plane + y * strides.row + left;
    }

    // A CPU does not foresee a walk down a column, but it will take the patch to the right next.
    INLINE void prefetch_next(int y) const {
        UNROLL for (int plane = 0; plane < WORKING_PLANES; ++plane) prefetch(working(plane, y) + 2 * LANES);
    }
};

// A Gaussian of deviation 1.5, summing to one over the window.
INLINE float window_weight(int tap) {
    const int distance = tap < WINDOW_RADIUS ? WINDOW_RADIUS - tap : tap - WINDOW_RADIUS;
    return distance == 0   ? 0.26601172f
           : distance == 1 ? 0.21300554f
           : distance == 2 ? 0.10936069f
           : distance == 3 ? 0.03600077f
           : distance == 4 ? 0.00759876f
                           : 0.00102838f;
}

// Blurs COUNT quantities over the patch. sample(y, dx, values) gives them at an offset from each lane's column, and
// finish(y, blurred) takes each row's result. Rows are blurred once, and then feed all the results that need them.
template <int COUNT, class Sample, class Finish> INLINE void blur(const Patch& patch, Sample sample, Finish finish) {
    Floats pending[COUNT][WINDOW] = {};
    for (int y = patch.top - WINDOW_RADIUS; y < patch.bottom + WINDOW_RADIUS; ++y) {
        Floats row[COUNT] = {}, blurred[COUNT];
        UNROLL for (int tap = 0; tap < WINDOW; ++tap) {
            Floats values[COUNT];
            sample(y, tap - WINDOW_RADIUS, values);
            UNROLL for (int i = 0; i < COUNT; ++i) row[i] += window_weight(tap) * values[i];
        }
        UNROLL for (int i = 0; i < COUNT; ++i) {
            blurred[i] = pending[i][0] + window_weight(0) * row[i];
            UNROLL for (int tap = 1; tap < WINDOW; ++tap)
                pending[i][tap - 1] = pending[i][tap] + window_weight(tap) * row[i];
        }
        if (y - WINDOW_RADIUS >= patch.top) finish(y - WINDOW_RADIUS, blurred);
    }
}

// Takes the photo's exposure out, and puts it over the render's background. An ignored pixel is black in both.
KERNEL(pair_pixels, Loss) {
    const Patch patch(args, item);
    if (patch.is_idle()) return;
    const Photo& photo = args.step->photo;
    const Vector<float>& backgrounds = args.step->view.background;
    const float background = patch.channel == 0 ? backgrounds.x : patch.channel == 1 ? backgrounds.y : backgrounds.z;
    const float gain = args.step->exposure.gain[patch.channel], vignette = args.step->exposure.vignette;
    Floats sums[SUMS] = {};
    for (int y = patch.top; y < patch.bottom; ++y) {
        Floats rendered = 0.0f, target = 0.0f;
        Mask counted = patch.inside(y);
        if (y < patch.height && patch.left < patch.width) {
            prefetch(args.picture + patch.pixel(patch.channel, y) + LANES);
            rendered = load(args.picture + patch.pixel(patch.channel, y)) +
                       background * load(args.picture + patch.pixel(TRANSMITTANCE, y));
            const Floats level = patch.from_photo(photo.colour + patch.channel * patch.width * patch.height, y);
            const Floats alpha = photo.alpha ? patch.from_photo(photo.alpha, y) : Floats(1), rho = patch.rho(y);
            const Floats exposure = gain * (1 + vignette * rho);
            target = level / exposure;
            // Where an overexposed photo is burnt out, a brighter render is no error.
            target = ((level > BURNT_OUT) & (exposure > 1)) ? larger(target, smaller(rendered, 1.0f)) : target;
            target = background + alpha * (target - background);
            if (photo.mask) counted = counted & (patch.from_photo(photo.mask, y) > 0);

            // Only these pixels say how bright the photo is.
            const Mask telling = counted & (level <= BURNT_OUT) & (alpha > SOLID);
            const Floats brightness = telling ? rendered : Floats(0), excess = telling ? target - rendered : Floats(0);
            sums[BRIGHTNESS] += brightness, sums[BRIGHTNESS + 1] += brightness * rho;
            sums[BRIGHTNESS + 2] += brightness * rho * rho;
            sums[EXCESS] += excess, sums[EXCESS + 1] += excess * rho;
        }
        store(patch.working(RENDERED, y), counted ? rendered : Floats(0));
        store(patch.working(TARGET, y), counted ? target : Floats(0));
    }
    add_lane_sums<SUMS>(patch.sums(), sums);
}

KERNEL(score_pixels, Loss) {
    constexpr float MEAN_FLOOR = 0.01f * 0.01f, VARIANCE_FLOOR = 0.03f * 0.03f;  // SSIM's C1 and C2
    const Patch patch(args, item);
    if (patch.is_idle()) return;
    Floats sums[3] = {};
    const auto sample = [&](int y, int dx, Floats* values) {
        const Floats a = load(patch.working(RENDERED, y) + dx), b = load(patch.working(TARGET, y) + dx);
        values[0] = a, values[1] = b, values[2] = a * a + b * b, values[3] = a * b;
    };
    blur<4>(patch, sample, [&](int y, const Floats* blurred) {
        patch.prefetch_next(y);
        const Floats a = blurred[0], b = blurred[1], squares = a * a + b * b;
        const Floats means = 2 * a * b + MEAN_FLOOR, covariance = 2 * (blurred[3] - a * b) + VARIANCE_FLOOR;
        const Floats mean_norm = squares + MEAN_FLOOR, variance_norm = blurred[2] - squares + VARIANCE_FLOOR;
        const Floats inverse_norms = patch.inside(y) ? 1 / (mean_norm * variance_norm) : Floats(0);
        const Floats similarity = means * covariance * inverse_norms;
        store(patch.working(BY_MEAN, y),
              2 * inverse_norms * (b * (covariance - means) - a * similarity * (variance_norm - mean_norm)));
        store(patch.working(BY_SQUARES, y), -similarity * mean_norm * inverse_norms);
        store(patch.working(BY_PRODUCT, y), 2 * means * inverse_norms);

        const Floats difference = load(patch.working(RENDERED, y)) - load(patch.working(TARGET, y));
        const Floats error = patch.inside(y) ? difference : Floats(0);
        sums[ABSOLUTE_ERROR] += magnitude(error);
        sums[SQUARED_ERROR] += error * error;
        sums[SIMILARITY] += similarity;
    });
    add_lane_sums<3>(patch.sums(), sums);
}

KERNEL(loss_gradient, Loss) {
    const Patch patch(args, item);
    if (patch.is_idle() || patch.left >= patch.width) return;
    const unsigned char* mask = args.step->photo.mask;
    const float per_value = 1.0f / (3.0f * patch.width * patch.height);
    const float l1_weight = (1 - args.ssim_weight) * per_value, ssim_weight = args.ssim_weight * per_value;
    const auto sample = [&](int y, int dx, Floats* values) {
        UNROLL for (int i = 0; i < 3; ++i) values[i] = load(patch.working(BY_MEAN + i, y) + dx);
    };
    blur<3>(patch, sample, [&](int y, const Floats* blurred) {
        if (y >= patch.height) return;
        patch.prefetch_next(y);
        prefetch(args.picture_gradient + patch.pixel(patch.channel, y) + LANES);
        const Floats a = load(patch.working(RENDERED, y)), b = load(patch.working(TARGET, y));
        const Floats by_l1 = a > b ? Floats(l1_weight) : a < b ? Floats(-l1_weight) : Floats(0);
        const Floats gradient = by_l1 - ssim_weight * (blurred[0] + 2 * a * blurred[1] + b * blurred[2]);
        const Mask counted = mask ? patch.inside(y) & (patch.from_photo(mask, y) > 0) : patch.inside(y);
        store(args.picture_gradient + patch.pixel(patch.channel, y), counted ? gradient : Floats(0));
    });
}
