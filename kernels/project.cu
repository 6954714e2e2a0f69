// Stage 1: each splat's footprint, colour and number of tiles. A lane is a splat.

#include "coverage.cuh"
#include "harmonics.cuh"
#include "projection.cuh"

struct Project {
    const View* view;
    const float* parameters;
    int fields;
    int splats;
    float* footprints;
    int* tile_counts;
    int* depth_keys;  // for the sort; DROPPED for a splat that touches no tile
    int* seen_bits;   // see SEEN
};

KERNEL(project, Project) {
    const View& view = *args.view;
    const int first = item * LANES;
    const float* splats = group_of(args.parameters, args.fields, item);
    const Vectors position = load_vectors(splats + POSITION * LANES);
    Footprint<Floats> footprint = Projection(view, splats).footprint;

    Ints tiles = 0;
    Coverage coverage(view, footprint, lanes_before(args.splats, first) & (footprint.depth > view.near));
    while (coverage.any_columns_left()) tiles += coverage.next_column().length;
    const Mask seen = tiles > 0;
    // Positive floats are in the same order as their bits.
    store(args.depth_keys + first, seen ? bits_of(footprint.depth) : Ints(DROPPED));
    if (!any_lane(seen)) return store(args.seen_bits + first, Ints(0));

    Vectors colour = {0.5f, 0.5f, 0.5f};
    for_each_harmonic(Sight(view, position).direction, view.sh_degree, [&](int index, const Harmonic& harmonic) {
        colour = colour + scaled(load_vectors(splats + (HARMONICS + 3 * index) * LANES), harmonic.value);
    });
    footprint.colour = {larger(colour.x, 0.0f), larger(colour.y, 0.0f), larger(colour.z, 0.0f)};
    const Ints lit = (colour.x > 0 ? Ints(1) : Ints(0)) | (colour.y > 0 ? Ints(2) : Ints(0)) |
                     (colour.z > 0 ? Ints(4) : Ints(0));

    store_records(args.footprints + first * RECORD_SIZE, footprint, seen);
    store(args.tile_counts + first, tiles);
    store(args.seen_bits + first, seen ? lit | SEEN : Ints(0));
}
