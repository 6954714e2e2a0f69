// Exactly which tiles a footprint touches, a column of tiles at a time.
//
// One kernel counts the tiles and another lists them, and the two should agree to the last bit. So nothing here invites
// a compiler to fuse operations in one and not in the other: no product feeds a plain sum, and reciprocals are exact.

struct TileRun {
    Ints first;   // a tile's number
    Ints length;  // 0 where a lane has no more columns
};

struct Coverage {
    static constexpr float ABSURD = 1e9f;  // in pixels, or as a slope. Below it, no product here overflows
    Floats x, y, v_per_x, y_per_u;
    Floats lean;       // dy for each dx along the line u = 0, which halves every column of the ellipse
    Floats reach;      // the largest u^2 + v^2 that still shows
    Floats lowest_dx;  // where the ellipse reaches furthest down the screen
    Floats column, last_column;
    float last_y;
    int rows;

    INLINE Coverage(const View& view, const Footprint<Floats>& splat, Mask wanted)
        : x(splat.x), y(splat.y), v_per_x(splat.v_per_x), last_y(view.height - 1), rows(tile_rows(view)) {
        reach = splat.log_opacity - LOG2_LEAST_ALPHA;
        y_per_u = exact_reciprocal(splat.u_per_y);
        lean = -splat.u_per_x * y_per_u;
        const Floats radius = square_root(larger(reach, 0.0f)), x_per_v = exact_reciprocal(v_per_x);
        const Floats steepness = square_root(multiply_add(splat.u_per_x, splat.u_per_x, v_per_x * v_per_x));
        lowest_dx = -splat.u_per_x * radius * x_per_v / steepness;

        const Floats left = round_up(multiply_add(-radius, x_per_v, x - 0.5f));
        const Floats right = round_down(multiply_add(radius, x_per_v, x - 0.5f));
        const float last_x = view.width - 1;
        // These comparisons also fail for NaN, which drops a broken splat.
        wanted = wanted & (reach > 0) & (left <= right) & (left <= last_x) & (right >= 0) &
                 (y > -ABSURD) & (y < ABSURD) & (x_per_v < ABSURD) & (y_per_u < ABSURD) &
                 (lean > -ABSURD) & (lean < ABSURD);
        column = wanted ? round_down(larger(left, 0.0f) * (1.0f / TILE_WIDTH)) : Floats(1);
        last_column = wanted ? round_down(smaller(right, last_x) * (1.0f / TILE_WIDTH)) : Floats(0);
    }

    INLINE bool any_columns_left() const { return any_lane(column <= last_column); }

    INLINE TileRun next_column() {
        const Floats left = multiply_add(column, float(TILE_WIDTH), 0.5f - x), right = left + (TILE_WIDTH - 1);
        const Floats top = larger(round_up(edge(clamped(-lowest_dx, left, right), -1.0f)), 0.0f);
        const Floats bottom = smaller(round_down(edge(clamped(lowest_dx, left, right), 1.0f)), last_y);
        const Mask touched = (column <= last_column) & (top <= bottom);
        const Ints first_row = to_ints(touched ? top * (1.0f / TILE_HEIGHT) : Floats(0));
        const Ints last_row = to_ints(touched ? bottom * (1.0f / TILE_HEIGHT) : Floats(-1));
        const TileRun run = {to_ints(column) * rows + first_row, last_row - first_row + 1};
        column += 1;
        return run;
    }

    // The ellipse's upper (side -1) or lower (side 1) edge at `dx`, as a row of pixels.
    INLINE Floats edge(Floats dx, float side) const {
        const Floats v = v_per_x * dx;
        const Floats u = square_root(larger(multiply_add(-v, v, reach), 0.0f));
        return multiply_add(side * u, y_per_u, multiply_add(lean, dx, y - 0.5f));
    }
};
