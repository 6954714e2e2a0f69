"""What reading and writing agree on."""

META = "meta.json"
ENTRIES_PER_ROW = 64  # of the palette's image
POSITION_LEVELS = 65535
FIRST_TAG = 252  # before version 3, a rotation's alpha is this plus the index of its largest component
OPAQUE = 204  # in version 3, opacity is the square of alpha over this
NO_TURN, HALF_TURN = 128, 127  # in version 3, the byte of no rotation, and the distance from it of a half turn
