/* Lays a picture of blended sRGB values over a viewport's overlays. */

/* Blender brings overlays to the screen by a plain gamma, not by the sRGB curve. */
vec3 linear_light(vec3 value)
{
  return pow(clamp(value, 0.0, 1.0), vec3(2.2));
}

void main()
{
  ivec2 texel = ivec2(uv * vec2(textureSize(colours, 0)));
  vec4 blended = texelFetch(colours, texel, 0);
  if (blended.a == 0.0) {
    discard;
  }
  /* Training would blend the background in sRGB too. This alpha gives the same over black and over white. */
  vec3 on_black = linear_light(blended.rgb), on_white = linear_light(blended.rgb + 1.0 - blended.a);
  colour = strength * vec4(on_black, 1.0 - dot(on_white - on_black, vec3(1.0 / 3.0)));

  float depth = device_depth(texelFetch(weighted_depths, texel, 0).x / blended.a);
  float floor_depth = dot(floor_terms, vec3(2.0 * uv - 1.0, 1.0));
  gl_FragDepth = 0.5 + 0.5 * (floor_depth > -1.0 ? min(depth, floor_depth) : depth);
}
