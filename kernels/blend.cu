// Stage 3: the picture. A lane is one pixel of each block of a tile.

#include "tiles.cuh"

constexpr float FARTHEST = 3e38f;  // a depth limit that hides nothing

struct Blend {
    TileLists lists;
    float* picture;
    Strides strides;
    const float* depth_limit;  // with depth only: a plane beyond which splats are hidden; may be null
};

// Every segment starts with all the light; join_segments then puts them behind each other. A pixel that becomes
// saturated inside a later segment therefore also gets the rest of that segment, which is less than SATURATED.
template <bool WITH_DEPTH> INLINE void blend_segment(const Blend& args, const Tile& tile, const Segment& segment) {
    const Floats x = tile.x(), y = tile.y();
    Floats transmittance[BLOCKS], depth[BLOCKS] = {}, limit[BLOCKS];
    Vectors colour[BLOCKS] = {};
    UNROLL for (int block = 0; block < BLOCKS; ++block) {
        transmittance[block] = tile.inside(*args.lists.view, block) ? Floats(1) : Floats(0);
        const bool limited = WITH_DEPTH && args.depth_limit;
        limit[block] = limited ? tile.canvas(args.depth_limit, args.strides).read(0, block) : Floats(FARTHEST);
    }

    for_each_splat(args.lists, segment, transmittance, [&](const auto& batch, int position) {
        const Footprint<float>& splat = batch[position];
        const Falloff falloff(splat, x, y);
        UNROLL for (int block = 0; block < BLOCKS; ++block) {
            Mask shows = (transmittance[block] >= SATURATED) & falloff.reaches(block);
            if (WITH_DEPTH) shows = shows & (splat.depth < limit[block]);
            const Floats weight = shows ? transmittance[block] * smaller(falloff.alpha(block), MOST_ALPHA) : Floats(0);
            colour[block] = colour[block] + scaled(splat.colour, weight);
            if (WITH_DEPTH) depth[block] += weight * splat.depth;
            transmittance[block] -= weight;
        }
    });

    const Canvas canvas =
        segment.cut < 0 ? tile.canvas(args.picture, args.strides) : cut_canvas(args.lists, segment.cut);
    UNROLL for (int block = 0; block < BLOCKS; ++block)
        Light<WITH_DEPTH>{colour[block], transmittance[block], depth[block]}.write(canvas, block);
}

// An item is a block of a tile. Each cut's picture becomes all that lies in front of the cut, which is where the
// gradient of its segment starts from.
template <bool WITH_DEPTH> INLINE void join_tile(const Blend& args, int item) {
    const TileLists& lists = args.lists;
    const int block = item % BLOCKS, length = lists.counts->segment_length;
    if (!Tile::exists(*lists.view, item / BLOCKS)) return;
    const Tile tile(lists, item / BLOCKS);
    if (tile.first_cut * length >= tile.end) return;

    const Canvas canvas = tile.canvas(args.picture, args.strides);
    auto front = Light<WITH_DEPTH>::read(canvas, block);
    for (int cut = tile.first_cut; cut * length < tile.end; ++cut) {
        const auto behind = Light<WITH_DEPTH>::read(cut_canvas(lists, cut), block);
        front.write(cut_canvas(lists, cut), block);
        const Floats light = front.transmittance >= SATURATED ? front.transmittance : Floats(0);
        front.colour = front.colour + scaled(behind.colour, light);
        front.depth += light * behind.depth;
        front.transmittance = light > 0 ? light * behind.transmittance : front.transmittance;
    }
    front.write(canvas, block);
}

template <bool WITH_DEPTH> INLINE void blend_any(const Blend& args, int item) {
    with_segment(args.lists, item, [&](const Tile& tile, const Segment& segment) {
        blend_segment<WITH_DEPTH>(args, tile, segment);
    });
}

KERNEL(blend, Blend) { blend_any<false>(args, item); }
KERNEL(join_segments, Blend) { join_tile<false>(args, item); }
KERNEL(blend_with_depth, Blend) { blend_any<true>(args, item); }
KERNEL(join_segments_with_depth, Blend) { join_tile<true>(args, item); }
