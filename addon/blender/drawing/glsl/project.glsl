/* One thread turns one splat of one instance into a footprint and a sort key, by the rules of training. */

#define BLUR 0.3             /* square pixels added to every footprint */
#define ANTIALIASED_BLUR 0.1 /* the same for Mip-Splatting, which dims the splat to make up for it */
#define ELLIPSOID_SIGMAS 1.5
#define ELLIPSOID_OPACITY 0.2 /* drawn solid, fainter splats would hide the scene */
#define ELLIPSOID_SHADING 0.6

mat3 rotation_matrix(vec4 quaternion)
{
  vec4 q = normalize(quaternion);
  float w = q.x, x = q.y, y = q.z, z = q.w;
  return mat3(vec3(1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)),
              vec3(2.0 * (x * y - w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + w * x)),
              vec3(2.0 * (x * z + w * y), 2.0 * (y * z - w * x), 1.0 - 2.0 * (x * x + y * y)));
}

float fraction_of(vec2 range, float value)
{
  return clamp((value - range.x) / max(range.y - range.x, 1e-30), 0.0, 1.0);
}

/* 24 bits. A float's bits grow like its logarithm, so near splats are told apart more finely than far ones. */
float depth_key(float depth)
{
  int bits = floatBitsToInt(1.0 + 255.0 * fraction_of(key_range, depth)) - floatBitsToInt(1.0);
  return float(min(bits >> 2, (1 << 24) - 1));
}

/* Writes the footprint and returns the key, or CULLED. Tests are worded so that NaN fails them. */
float project(int index, Placement placement, int slot)
{
  ivec2 splat = ivec2(index % SPLATS_PER_ROW, index / SPLATS_PER_ROW);
  vec4 position_opacity = texelFetch(shapes, splat * ivec2(3, 1), 0);
  vec3 position = (placement.camera_from_object * vec4(position_opacity.xyz, 1.0)).xyz;
  float opacity = position_opacity.w;
  if (!(position.z > clip_range.x && position.z < clip_range.y)) {
    return CULLED;
  }

  vec4 scale_selected = texelFetch(shapes, splat * ivec2(3, 1) + ivec2(1, 0), 0);
  mat3 axes = mat3(placement.camera_from_object[0].xyz, placement.camera_from_object[1].xyz,
                   placement.camera_from_object[2].xyz) *
              rotation_matrix(texelFetch(shapes, splat * ivec2(3, 1) + ivec2(2, 0), 0));
  float shrink = orthographic ? 1.0 : 1.0 / position.z;
  vec2 ray = position.xy * shrink;
  vec2 centre = ray * intrinsics.xy + intrinsics.zw;
  vec2 slant = orthographic ? vec2(0.0) : clamp(ray, ray_limits.xy, ray_limits.zw);
  vec3 across = (vec3(1.0, 0.0, -slant.x) * axes) * scale_selected.xyz * (intrinsics.x * shrink);
  vec3 down = (vec3(0.0, 1.0, -slant.y) * axes) * scale_selected.xyz * (intrinsics.y * shrink);

  /* The determinant comes from a cross product: xx * yy - xy * xy cancels to noise for a needle. */
  float blur = antialiased ? ANTIALIASED_BLUR : BLUR;
  float xx = dot(across, across) + blur, xy = dot(across, down), yy = dot(down, down) + blur;
  vec3 normal = cross(across, down);
  float sharp_determinant = dot(normal, normal);
  float blurred_determinant = sharp_determinant + blur * (xx + yy - blur);
  if (antialiased) {
    opacity *= sqrt(sharp_determinant / blurred_determinant);
  }

  float half_gap = 0.5 * (xx - yy);
  float spread = length(vec2(half_gap, xy));
  float long_variance = 0.5 * (xx + yy) + spread;
  vec2 along = half_gap >= 0.0 ? vec2(half_gap + spread + 1e-12, xy) : vec2(xy, spread - half_gap);
  vec2 long_axis = normalize(along) * sqrt(long_variance);
  float short_axis = sqrt(blurred_determinant / long_variance);
  vec2 reach = sqrt(2.0 * log(max(255.0 * opacity, 1.0)) * vec2(xx, yy));
  bool shows = opacity > 1.0 / 255.0;

  /* A solid has no use for opacity, so that says how strongly it is shaded. */
  if (display == DISPLAY_POINTS) {
    long_axis = vec2(point_radius, 0.0);
    short_axis = -point_radius;
    reach = vec2(point_radius);
    shows = true;
    opacity = 0.0;
  }
  else if (display == DISPLAY_ELLIPSOIDS) {
    long_axis *= ELLIPSOID_SIGMAS;
    short_axis *= -ELLIPSOID_SIGMAS;
    shows = opacity > ELLIPSOID_OPACITY;
    opacity = ELLIPSOID_SHADING;
  }
  if (!(shows && reach.x + reach.y < 1e15 && all(lessThan(abs(centre - 0.5 * size), 0.5 * size + reach)))) {
    return CULLED;
  }

  vec3 sight = orthographic ? vec3(0.0, 0.0, 1.0) : normalize(position);
  vec3 colour = display == DISPLAY_DEPTH ?
                    vec3(1.0 - 0.9 * fraction_of(grey_range, position.z)) :
                    colour_towards(splat, (placement.harmonics_from_camera * vec4(sight, 0.0)).xyz);
  if (!(colour.r + colour.g + colour.b < 6e4)) { /* more than a half float holds */
    return CULLED;
  }
  colour = mix(colour, highlight.rgb, highlight.a * scale_selected.w);

  imageStore(footprints, footprint_texel(slot, 0), floatBitsToUint(vec4(centre, long_axis)));
  imageStore(footprints, footprint_texel(slot, 1),
             uvec4(floatBitsToUint(short_axis), floatBitsToUint(position.z), packHalf2x16(colour.rg),
                   packHalf2x16(vec2(colour.b, opacity))));
  return depth_key(position.z);
}

void main()
{
  int index = int(gl_GlobalInvocationID.x), instance = int(gl_GlobalInvocationID.y);
  if (index < splat_count) {
    int slot = first_slot + instance * splat_count + index;
    imageStore(entries, texel_of(slot), make_entry(project(index, placements[instance], slot), slot));
  }
}
