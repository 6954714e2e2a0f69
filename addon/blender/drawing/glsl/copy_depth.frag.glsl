void main()
{
  gl_FragDepth = texelFetch(depths, ivec2(uv * vec2(textureSize(depths, 0))), 0).x;
}
