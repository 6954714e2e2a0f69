/* One triangle that covers the viewport. */

void main()
{
  uv = position;
  gl_Position = vec4(2.0 * position - 1.0, 0.0, 1.0);
}
