void main()
{
  float squared_distance = dot(offset, offset);
  vec3 rgb = paint.rgb;
  float alpha = min(0.99, paint.a * exp(-0.5 * squared_distance));
  if (depth_solid.y > 0.0) {
    alpha = step(squared_distance, 1.0);
    rgb *= mix(1.0, sqrt(max(1.0 - squared_distance, 0.0)), paint.a);
  }
  if (alpha < 1.0 / 255.0) {
    discard;
  }
  colour = vec4(rgb * alpha, alpha);
  weighted_depth = vec4(depth_solid.x * alpha, 0.0, 0.0, alpha);
}
