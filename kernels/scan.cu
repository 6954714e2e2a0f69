// Running sums along the rows of a table, in place. An item is a row.

constexpr int LARGEST_SUM = 0x7fffffff;

struct ScanRows {
    int* table;
    int columns;
    int* totals;  // of each row, or LARGEST_SUM if an int cannot hold it
};

KERNEL(scan_rows, ScanRows) {
    constexpr int AHEAD = 4;  // loads in flight, since each round waits for the one before
    int* row = args.table + item * args.columns;
    long long total = 0;
    for (int first = 0; first < args.columns; first += AHEAD * LANES) {
        Ints values[AHEAD];
        UNROLL for (int i = 0; i < AHEAD; ++i)
            values[i] = load(row + first + i * LANES, lanes_before(args.columns, first + i * LANES));
        UNROLL for (int i = 0; i < AHEAD; ++i) {
            const int column = first + i * LANES;
            if (column >= args.columns) break;
            const Ints before = sum_before(values[i]);
            const int sum = from_lane(before + values[i], LANES - 1);
            if (total + sum <= LARGEST_SUM)
                store(row + column, before + int(total), lanes_before(args.columns, column));
            total += sum;
        }
    }
    store_once(args.totals + item, total < LARGEST_SUM ? int(total) : LARGEST_SUM);
}
