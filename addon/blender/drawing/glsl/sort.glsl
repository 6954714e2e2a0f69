/* A stable radix sort, a byte of the key at a time: count, scan, scatter. A group takes one row of entries.
 *
 * The first pass leaves the culled entries out and notes how many remain, so later passes do less.
 * It uses no subgroup operation, and no group waits for another: not every device has those. */

#define DIGITS 256 /* also the threads in a group */
#define WORDS (DIGITS / 32)

int entry_count()
{
  return shift == 0 ? slot_count : slot_of(imageLoad(survivors, ivec2(0)));
}

#ifndef SCAN
/* The digit of this row's entry, or -1 where there is none to move. */
int load_digit(int column, int count, out vec4 entry)
{
  int row = int(gl_WorkGroupID.x);
  entry = imageLoad(source, ivec2(column, row));
  return row * ROW + column < count && entry.x != CULLED ? (int(entry.x) >> shift) & (DIGITS - 1) : -1;
}
#endif

/* The sum of the values of all earlier threads. */
uint sum_before(uint value)
{
  int lane = int(gl_LocalInvocationID.x);
  sums[lane] = value;
  barrier();
  uint within = 0u;
  for (int i = lane & ~15; i < lane; i++) {
    within += sums[i];
  }
  barrier();
  sums[lane] = within + value;
  barrier();
  for (int i = 15; i < (lane & ~15); i += 16) {
    within += sums[i];
  }
  barrier();
  return within;
}

#if defined(COUNT)

/* How often each digit occurs in each row. */
void main()
{
  int lane = int(gl_LocalInvocationID.x), row = int(gl_WorkGroupID.x), count = entry_count();
  if (row * ROW >= count) {
    return;
  }
  sums[lane] = 0u;
  barrier();
  for (int column = lane; column < ROW; column += DIGITS) {
    vec4 entry;
    int digit = load_digit(column, count, entry);
    if (digit >= 0) {
      atomicAdd(sums[digit], 1u);
    }
  }
  barrier();
  imageStore(tallies, ivec2(lane, row), uvec4(sums[lane]));
}

#elif defined(SCAN)

/* A group takes one digit, and replaces each row's count by that of all earlier rows. */
void main()
{
  int lane = int(gl_LocalInvocationID.x), digit = int(gl_WorkGroupID.x);
  int rows = (entry_count() + ROW - 1) / ROW, share = (rows + DIGITS - 1) / DIGITS;
  int first = lane * share, last = min(first + share, rows);
  uint own = 0u;
  for (int row = first; row < last; row++) {
    own += imageLoad(tallies, ivec2(digit, row)).x;
  }
  uint running = sum_before(own);
  for (int row = first; row < last; row++) {
    uint tally = imageLoad(tallies, ivec2(digit, row)).x;
    imageStore(tallies, ivec2(digit, row), uvec4(running));
    running += tally;
  }
  if (lane == DIGITS - 1) {
    imageStore(totals, ivec2(digit, 0), uvec4(running));
  }
}

#elif defined(SCATTER)

/* Each thread raises its bit in its digit's mask. The bits below its own give its place among equals. */
void main()
{
  int lane = int(gl_LocalInvocationID.x), row = int(gl_WorkGroupID.x), count = entry_count();
  if (row * ROW >= count) {
    return;
  }
  uint total = imageLoad(totals, ivec2(lane, 0)).x;
  uint start = sum_before(total);
  if (shift == 0 && row == 0 && lane == DIGITS - 1) {
    imageStore(survivors, ivec2(0), make_entry(0.0, int(start + total)));
  }
  sums[lane] = start + imageLoad(tallies, ivec2(lane, row)).x; /* where the digit's next entry goes */
  for (int word = 0; word < WORDS; word++) {
    masks[word * DIGITS + lane] = 0u;
  }

  int own_word = lane / 32;
  uint own_bit = 1u << uint(lane % 32);
  for (int first = 0; first < ROW; first += DIGITS) {
    vec4 entry;
    int digit = load_digit(first + lane, count, entry);
    barrier();
    if (digit >= 0) {
      atomicOr(masks[own_word * DIGITS + digit], own_bit);
    }
    barrier();
    int before = 0, equals = 0;
    if (digit >= 0) {
      for (int word = 0; word < WORDS; word++) {
        uint mask = masks[word * DIGITS + digit];
        before = word == own_word ? equals + bitCount(mask & (own_bit - 1u)) : before;
        equals += bitCount(mask);
      }
      imageStore(target, texel_of(int(sums[digit]) + before), entry);
    }
    barrier();
    if (digit >= 0) {
      masks[own_word * DIGITS + digit] = 0u;
      if (before == 0) {
        sums[digit] += uint(equals);
      }
    }
  }
}

#endif
