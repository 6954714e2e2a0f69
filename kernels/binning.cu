// Stage 2: the list of splats of each tile, nearest first.
//
// The splats are sorted by depth, each lists its tiles in that order, and a stable sort by tile does the rest:
//     sort, count_pairs, scan_rows, total_pairs, list_pairs, sort, find_tile_starts.

#include "coverage.cuh"

constexpr int GROUPS_PER_ROW = 512;  // the running sum over groups of splats is made in rows of this many

struct CountPairs {
    const Counts* counts;
    const int* by_depth;
    const int* tile_counts;
    int* group_pairs;
};

// An item is a group of splats in depth order.
KERNEL(count_pairs, CountPairs) {
    if (item * LANES >= args.counts->visible) return store_once(args.group_pairs + item, 0);
    const Mask real = lanes_before(args.counts->visible, item * LANES);
    const Ints tiles = gather(args.tile_counts, load(args.by_depth + item * LANES, real), real);
    store_once(args.group_pairs + item, sum_lanes(tiles));
}

struct TotalPairs {
    Counts* counts;
    const int* row_totals;
    int* row_starts;
    int rows;
    int capacity;
    int cuts;
    int shortest_segment;
};

// A single item. After an overflow there are no pairs, so the later stages have nothing to do.
KERNEL(total_pairs, TotalPairs) {
    long long total = 0;
    for (int row = 0; row < args.rows; ++row) {
        store_once(args.row_starts + row, int(total));
        total += args.row_totals[row];
        if (total > LARGEST_SUM) total = LARGEST_SUM;
    }
    const int overflow = total > args.capacity ? larger(int(total), args.counts->overflow) : args.counts->overflow;
    const int pairs = overflow ? 0 : int(total);
    store_once(&args.counts->overflow, overflow);
    store_once(&args.counts->pairs, pairs);
    store_once(&args.counts->most_pairs, larger(pairs, args.counts->most_pairs));
    store_once(&args.counts->segment_length, larger(args.shortest_segment, divide_up(pairs, args.cuts)));
}

struct ListPairs {
    const View* view;
    const Counts* counts;
    const int* by_depth;
    const int* tile_counts;
    const float* footprints;
    const int* group_starts;
    const int* row_starts;
    int* pair_tiles;
    int* pair_splats;
};

// The first six fields of each footprint, which are all that Coverage reads.
INLINE Footprint<Floats> gather_shapes(const float* footprints, Ints splat, Mask real) {
    Footprint<Floats> shape;
    const auto field = [&](int index) { return gather(footprints + index, splat * RECORD_SIZE, real); };
    shape.x = field(0), shape.y = field(1);
    shape.u_per_x = field(2), shape.u_per_y = field(3), shape.v_per_x = field(4);
    shape.log_opacity = field(5);
    return shape;
}

// Each lane writes the start of its own run. All lanes then write the rest of each longer run together, so a large
// splat costs a few rounds for each column of tiles, not one for each tile.
INLINE void write_runs(const ListPairs& args, Ints place, const TileRun& run, Ints splat) {
    UNROLL for (int i = 0; i < SHORT_RUN; ++i) {
        scatter(args.pair_tiles, place + i, run.first + i, run.length > i);
        scatter(args.pair_splats, place + i, splat, run.length > i);
    }
    for (unsigned waiting = lane_bits(run.length > SHORT_RUN); waiting; waiting &= waiting - 1) {
        const int lane = lowest_bit(waiting);
        const int start = from_lane(place, lane), length = from_lane(run.length, lane);
        const Ints tiles = from_lane(run.first, lane) + lane_index(), owner = from_lane(splat, lane);
        for (int i = SHORT_RUN; i < length; i += LANES) {
            store(args.pair_tiles + start + i, tiles + i, lanes_before(length, i));
            store(args.pair_splats + start + i, owner, lanes_before(length, i));
        }
    }
}

// An item is a group of splats in depth order.
KERNEL(list_pairs, ListPairs) {
    if (args.counts->overflow || item * LANES >= args.counts->visible) return;
    const Mask real = lanes_before(args.counts->visible, item * LANES);
    const Ints splat = load(args.by_depth + item * LANES, real);
    const Ints tiles = gather(args.tile_counts, splat, real);
    Ints place = args.row_starts[item / GROUPS_PER_ROW] + args.group_starts[item] + sum_before(tiles);
    const Ints end = place + tiles;
    // Should rounding ever differ from the count's, a splat still fills exactly its own places: its runs are cut
    // short, or the rest is filled with a tile that does not exist.
    Coverage coverage(*args.view, gather_shapes(args.footprints, splat, real), real);
    while (coverage.any_columns_left()) {
        TileRun run = coverage.next_column();
        run.length = run.length < end - place ? run.length : end - place;
        write_runs(args, place, run, splat);
        place += run.length;
    }
    for (const Ints no_tile = tile_columns(*args.view) * tile_rows(*args.view); any_lane(place < end); place += 1)
        write_runs(args, place, {no_tile, place < end ? Ints(1) : Ints(0)}, splat);
}

struct FindTileStarts {
    const Counts* counts;
    const int* pair_tiles;
    int* tile_starts;
};

// A lane is a tile. A binary search needs no cleared buffer and no pass over the pairs.
KERNEL(find_tile_starts, FindTileStarts) {
    const int pairs = args.counts->pairs;
    const Ints tile = item * LANES + lane_index();
    int step = 1;
    while (step <= pairs / 2) step *= 2;
    Ints start = 0;
    for (; step > 0; step /= 2) {
        const Mask inside = start <= pairs - step;
        start += (inside & (gather(args.pair_tiles, start + (step - 1), inside) < tile)) ? Ints(step) : Ints(0);
    }
    store(args.tile_starts + item * LANES, start);
}
