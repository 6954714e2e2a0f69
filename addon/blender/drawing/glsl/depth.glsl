/* Depth along the view, as the -1 to 1 of the view's projection matrix. */
float device_depth(float depth)
{
  return (depth_terms.x * depth + depth_terms.y) / (depth_terms.z * depth + depth_terms.w);
}
