/* A quad for each sorted footprint, farthest first, cut to where its alpha reaches 1/255. */

void main()
{
  int quad = gl_InstanceID * QUADS + corner / 4;
  int rank = slot_of(texelFetch(survivors, ivec2(0), 0)) - 1 - quad;
  if (rank < 0) { /* Only the device knows how many survived, so the spare quads collapse. */
    gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
    return;
  }
  int slot = slot_of(texelFetch(entries, texel_of(rank), 0));
  vec4 centre_axis = uintBitsToFloat(texelFetch(footprints, footprint_texel(slot, 0), 0));
  uvec4 rest = texelFetch(footprints, footprint_texel(slot, 1), 0);
  float short_axis = uintBitsToFloat(rest.x), depth = uintBitsToFloat(rest.y);
  paint = vec4(unpackHalf2x16(rest.z), unpackHalf2x16(rest.w));
  depth_solid = vec2(depth, short_axis < 0.0 ? 1.0 : 0.0);

  float reach = short_axis < 0.0 ? 1.0 : sqrt(2.0 * log(max(255.0 * paint.a, 1.0)));
  offset = reach * (2.0 * vec2(corner & 1, (corner >> 1) & 1) - 1.0);
  vec2 long_axis = centre_axis.zw;
  vec2 pixel = centre_axis.xy + offset.x * long_axis + offset.y * short_axis * normalize(vec2(-long_axis.y, long_axis.x));
  gl_Position = vec4((2.0 * pixel / size - 1.0) * vec2(1.0, -1.0), device_depth(depth), 1.0);
}
