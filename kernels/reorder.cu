// Builds a table from the splats of another, for density control. A lane is a splat of the new table.

struct Reorder {
    const float* table;
    const int* sources;  // for each new splat, the old one to copy, or -1 for zeros
    int fields;
    float* reordered;
};

KERNEL(reorder, Reorder) {
    const Ints source = load(args.sources + item * LANES);
    const Ints first_field = source / LANES * (args.fields * LANES) + source % LANES;
    float* to = group_of(args.reordered, args.fields, item);
    for (int field = 0; field < args.fields; ++field)
        store(to + field * LANES, gather(args.table + field * LANES, first_field, source >= 0));
}
