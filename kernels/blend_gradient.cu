// The gradient of the blend, by each footprint.
//
// It walks each list front to back, as the blend did. With `behind` the part of the loss's linearisation that comes
// from this splat and all behind it, and `own` the same for the splat's colour alone,
//     d loss / d alpha = (transmittance own - behind) / (1 - alpha).
// So a pixel carries two running numbers, and nothing has to be kept from the blend but the picture.

#include "tiles.cuh"

struct BlendGradient {
    TileLists lists;
    const float* picture;
    const float* picture_gradient;  // without depth: by the colour over the background, and no other plane is read
    Strides strides;
    float* footprint_gradients;
};

template <bool WITH_DEPTH> INLINE Light<WITH_DEPTH> read_gradient(const View& view, const Canvas& canvas, int block) {
    if (WITH_DEPTH) return Light<WITH_DEPTH>::read(canvas, block);
    const Vectors colour = {canvas.read(0, block), canvas.read(1, block), canvas.read(2, block)};
    return {colour, dot(colour, view.background), 0.0f};
}

template <bool WITH_DEPTH, bool WITH_STATISTICS>
INLINE void differentiate_segment(const BlendGradient& args, const Tile& tile, const Segment& segment) {
    using Pixels = Light<WITH_DEPTH>;
    const View& view = *args.lists.view;
    const Floats x = tile.x(), y = tile.y();
    Pixels gradient[BLOCKS];
    Floats transmittance[BLOCKS], behind[BLOCKS];
    UNROLL for (int block = 0; block < BLOCKS; ++block) {
        const Pixels whole = Pixels::read(tile.canvas(args.picture, args.strides), block);
        const Pixels front = segment.cut < 0 ? Pixels{{}, tile.inside(view, block) ? Floats(1) : Floats(0), 0.0f}
                                             : Pixels::read(cut_canvas(args.lists, segment.cut), block);
        gradient[block] = read_gradient<WITH_DEPTH>(view, tile.canvas(args.picture_gradient, args.strides), block);
        transmittance[block] = front.transmittance;
        behind[block] = dot(gradient[block].colour, whole.colour - front.colour) +
                        gradient[block].transmittance * whole.transmittance;
        if (WITH_DEPTH) behind[block] += gradient[block].depth * (whole.depth - front.depth);
    }

    for_each_splat(args.lists, segment, transmittance, [&](const auto& batch, int position) {
        const Footprint<float>& splat = batch[position];
        const Falloff falloff(splat, x, y);
        FootprintGradient sums = {};
        Mask touched = 0;
        UNROLL for (int block = 0; block < BLOCKS; ++block) {
            const Mask shows = (transmittance[block] >= SATURATED) & falloff.reaches(block);
            const Floats unlimited = shows ? falloff.alpha(block) : Floats(0);
            const Floats alpha = smaller(unlimited, MOST_ALPHA), weight = transmittance[block] * alpha;
            Floats own = dot(gradient[block].colour, splat.colour);
            if (WITH_DEPTH) own += gradient[block].depth * splat.depth;
            const Floats share = weight * own;
            const Floats slope = (share - alpha * behind[block]) * rough_reciprocal(1 - alpha);
            const Floats g = unlimited < MOST_ALPHA ? slope : Floats(0), gu = g * falloff.u(block);

            sums.g += g;
            sums.gu += gu;
            sums.guu += gu * falloff.u(block);
            sums.colour = sums.colour + scaled(gradient[block].colour, weight);
            if (WITH_DEPTH) sums.depth_or_unrest += gradient[block].depth * weight;
            if (WITH_STATISTICS) sums.depth_or_unrest += magnitude(g), sums.weight += weight;
            touched = touched | shows;
            behind[block] -= share;
            transmittance[block] -= weight;
        }
        if (!any_lane(touched)) return;
        sums.gv = sums.g * falloff.v;
        sums.guv = sums.gu * falloff.v;
        sums.gvv = sums.gv * falloff.v;
        constexpr int USED = 9 + WITH_DEPTH + 2 * WITH_STATISTICS;
        const Floats values[] = {sums.g, sums.gu, sums.gv, sums.guu, sums.guv, sums.gvv,
                                 sums.colour.x, sums.colour.y, sums.colour.z, sums.depth_or_unrest, sums.weight};
        add_lane_sums<USED>(args.footprint_gradients + batch.index(position) * RECORD_SIZE, values);
    });
}

template <bool WITH_DEPTH, bool WITH_STATISTICS = false>
INLINE void differentiate_any(const BlendGradient& args, int item) {
    with_segment(args.lists, item, [&](const Tile& tile, const Segment& segment) {
        differentiate_segment<WITH_DEPTH, WITH_STATISTICS>(args, tile, segment);
    });
}

KERNEL(blend_gradient, BlendGradient) { differentiate_any<false>(args, item); }
KERNEL(blend_gradient_with_depth, BlendGradient) { differentiate_any<true>(args, item); }
KERNEL(blend_gradient_with_statistics, BlendGradient) { differentiate_any<false, true>(args, item); }
