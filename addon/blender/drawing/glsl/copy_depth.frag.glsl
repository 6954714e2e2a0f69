/* Copies a viewport's depth without its thin lines, so that the floor grid does not cut through splats. */

#define LINE_WIDTH 3

float depth_at(ivec2 texel)
{
  return texelFetch(depths, clamp(texel, ivec2(0), textureSize(depths, 0) - 1), 0).x;
}

/* A pixel belongs to a line if what lies on both sides of it is farther. */
float nearer_side(ivec2 texel, ivec2 direction)
{
  return min(depth_at(texel + LINE_WIDTH * direction), depth_at(texel - LINE_WIDTH * direction));
}

void main()
{
  ivec2 texel = ivec2(uv * vec2(textureSize(depths, 0)));
  float straight = max(nearer_side(texel, ivec2(1, 0)), nearer_side(texel, ivec2(0, 1)));
  float slanted = max(nearer_side(texel, ivec2(1, 1)), nearer_side(texel, ivec2(1, -1)));
  gl_FragDepth = max(depth_at(texel), max(straight, slanted));
}
