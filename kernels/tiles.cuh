// How the blend and its gradient divide their work, and a splat's alpha at the pixels of a tile.
//
// A tile's list can be far longer than the average, so the array of all pairs is cut at each multiple of
// `segment_length`, and the segments run side by side. A cut close to the start of a list is passed over.
// Items 0 to cuts - 1 are the segments that begin at a cut; the others are the tiles' first segments.

constexpr int BLOCK_HEIGHT = LANES / TILE_WIDTH;  // the lanes cover a block of pixels
constexpr int BLOCKS = TILE_HEIGHT / BLOCK_HEIGHT;
constexpr int TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT;
static_assert(BLOCKS * LANES == TILE_PIXELS, "a tile is a stack of blocks");

struct TileLists {
    const View* view;
    const Counts* counts;
    const float* footprints;
    const int* pair_tiles;
    const int* pair_splats;
    const int* tile_starts;
    int cuts;
    float* cut_pictures;  // a tile-sized picture for each cut
};

// A tile-sized window on the planes of a picture.
struct Canvas {
    float* corner;
    Strides strides;

    INLINE float* at(int plane, int block) const {
        return corner + plane * strides.plane + block * BLOCK_HEIGHT * strides.row;
    }
    INLINE Floats read(int plane, int block) const { return load_block(at(plane, block), strides.row); }
    INLINE void write(int plane, int block, Floats value) const { store_block(at(plane, block), strides.row, value); }
};

// What a block of pixels has gathered so far, or the gradient by that.
template <bool WITH_DEPTH> struct Light {
    Vectors colour;
    Floats transmittance, depth;

    static INLINE Light read(const Canvas& canvas, int block) {
        return {{canvas.read(0, block), canvas.read(1, block), canvas.read(2, block)},
                canvas.read(TRANSMITTANCE, block),
                WITH_DEPTH ? canvas.read(DEPTH, block) : Floats(0)};
    }

    INLINE void write(const Canvas& canvas, int block) const {
        canvas.write(0, block, colour.x), canvas.write(1, block, colour.y), canvas.write(2, block, colour.z);
        canvas.write(TRANSMITTANCE, block, transmittance);
        if (WITH_DEPTH) canvas.write(DEPTH, block, depth);
    }
};

INLINE Canvas cut_canvas(const TileLists& lists, int cut) {
    return {lists.cut_pictures + cut * PLANES * TILE_PIXELS, {TILE_WIDTH, TILE_PIXELS}};
}

struct Tile {
    int left, top;
    int start, end;  // of its pairs
    int first_cut;

    INLINE Tile(const TileLists& lists, int index) {
        const int rows = tile_rows(*lists.view), length = lists.counts->segment_length;
        left = index / rows * TILE_WIDTH;
        top = index % rows * TILE_HEIGHT;
        start = lists.tile_starts[index];
        end = lists.tile_starts[index + 1];
        first_cut = divide_up(start + length / 2, length);
    }

    static INLINE bool exists(const View& view, int index) { return index < tile_columns(view) * tile_rows(view); }

    INLINE Canvas canvas(const float* picture, Strides strides) const {
        return {const_cast<float*>(picture) + top * strides.row + left, strides};
    }

    // The centres of the first block's pixels.
    INLINE Floats x() const { return to_floats(left + lane_index() % TILE_WIDTH) + 0.5f; }
    INLINE Floats y() const { return to_floats(top + lane_index() / TILE_WIDTH) + 0.5f; }

    INLINE Mask inside(const View& view, int block) const {
        return (x() < float(view.width)) & (y() < float(view.height - block * BLOCK_HEIGHT));
    }
};

struct Segment {
    int first, last;  // pairs
    int cut;          // where it begins, or -1 for a tile's first
};

// Calls work(tile, segment), unless the item has no segment in this picture.
template <class Work> INLINE void with_segment(const TileLists& lists, int item, Work work) {
    const int length = lists.counts->segment_length;
    const bool at_cut = item < lists.cuts;
    if (at_cut && item * length >= lists.counts->pairs) return;
    const int index = at_cut ? lists.pair_tiles[item * length] : item - lists.cuts;
    if (!Tile::exists(*lists.view, index)) return;
    const Tile tile(lists, index);
    if (at_cut && item < tile.first_cut) return;
    const int next_cut = at_cut ? item + 1 : tile.first_cut;
    work(tile, Segment{at_cut ? item * length : tile.start, smaller(next_cut * length, tile.end), at_cut ? item : -1});
}

// Calls visit(batch, position) for a segment's splats, nearest first, until every pixel is saturated.
template <class Visit>
INLINE void for_each_splat(const TileLists& lists, const Segment& segment, const Floats* transmittance, Visit visit) {
    for (int first = segment.first; first < segment.last; first += LANES) {
        Floats clearest = transmittance[0];
        UNROLL for (int block = 1; block < BLOCKS; ++block) clearest = larger(clearest, transmittance[block]);
        if (!any_lane(clearest >= SATURATED)) break;
        const int count = smaller(LANES, segment.last - first);
        const Batch<Footprint<float>> batch(lists.footprints, lists.pair_splats + first, count,
                                            segment.last - first - count);
        for (int position = 0; position < count; ++position) visit(batch, position);
    }
}

// One splat over the pixels of a tile.
struct Falloff {
    Floats v, first_u, peak;
    float u_per_y;

    INLINE Falloff(const Footprint<float>& splat, Floats x, Floats y) : u_per_y(splat.u_per_y) {
        const Floats dx = x - splat.x;
        v = splat.v_per_x * dx;
        first_u = splat.u_per_x * dx + u_per_y * (y - splat.y);
        peak = splat.log_opacity - v * v;
    }

    INLINE Floats u(int block) const { return block ? first_u + u_per_y * (block * BLOCK_HEIGHT) : first_u; }

    INLINE Floats exponent(int block) const { return peak - u(block) * u(block); }
    INLINE Mask reaches(int block) const { return exponent(block) >= LOG2_LEAST_ALPHA; }
    INLINE Floats alpha(int block) const { return power_of_two(exponent(block)); }  // before any limit
};
