/* Every splat of every instance has a slot. Arrays of slots are textures, ROW to a row.
 *
 * The sort works on entries: (key, slot). Python can fill float textures only, so a key is a whole
 * number that a float holds exactly, and a slot travels in the low bits of an ordinary float. */

#define CULLED -1.0

ivec2 texel_of(int slot)
{
  return ivec2(slot % ROW, slot / ROW);
}

vec4 make_entry(float key, int slot)
{
  return vec4(key, intBitsToFloat(slot | SLOT_TAG), 0.0, 0.0);
}

int slot_of(vec4 entry)
{
  return floatBitsToInt(entry.y) & ~SLOT_TAG;
}

/* A footprint is two texels: (centre, long axis) and (short axis, depth, red and green, blue and opacity).
 * Axes are one standard deviation, in pixels. A negative short axis marks a solid, not a Gaussian. */
ivec2 footprint_texel(int slot, int part)
{
  return texel_of(slot) * ivec2(2, 1) + ivec2(part, 0);
}
