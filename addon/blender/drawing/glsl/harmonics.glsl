/* Real spherical harmonics, in the order and signs of a PLY. */

#define TERMS ((DEGREE + 1) * (DEGREE + 1))
#define HARMONIC_TEXELS ((3 * TERMS + 3) / 4)

vec3 colour_towards(ivec2 splat, vec3 direction)
{
  float x = direction.x, y = direction.y, z = direction.z;
  float xx = x * x, yy = y * y, zz = z * z;
  float basis[TERMS];
  basis[0] = 0.28209479;
#if DEGREE >= 1
  basis[1] = -0.48860251 * y;
  basis[2] = 0.48860251 * z;
  basis[3] = -0.48860251 * x;
#endif
#if DEGREE >= 2
  basis[4] = 1.09254843 * x * y;
  basis[5] = -1.09254843 * y * z;
  basis[6] = 0.31539157 * (3.0 * zz - 1.0);
  basis[7] = -1.09254843 * x * z;
  basis[8] = 0.54627422 * (xx - yy);
#endif
#if DEGREE >= 3
  basis[9] = -0.59004359 * y * (3.0 * xx - yy);
  basis[10] = 2.89061144 * x * y * z;
  basis[11] = -0.45704580 * y * (5.0 * zz - 1.0);
  basis[12] = 0.37317633 * z * (5.0 * zz - 3.0);
  basis[13] = -0.45704580 * x * (5.0 * zz - 1.0);
  basis[14] = 1.44530572 * z * (xx - yy);
  basis[15] = -0.59004359 * x * (xx - 3.0 * yy);
#endif
#if DEGREE >= 4
  basis[16] = 2.50334294 * x * y * (xx - yy);
  basis[17] = -1.77013077 * y * z * (3.0 * xx - yy);
  basis[18] = 0.94617470 * x * y * (7.0 * zz - 1.0);
  basis[19] = -0.66904654 * y * z * (7.0 * zz - 3.0);
  basis[20] = 0.10578555 * (zz * (35.0 * zz - 30.0) + 3.0);
  basis[21] = -0.66904654 * x * z * (7.0 * zz - 3.0);
  basis[22] = 0.47308735 * (xx - yy) * (7.0 * zz - 1.0);
  basis[23] = -1.77013077 * x * z * (xx - 3.0 * yy);
  basis[24] = 0.62583574 * (xx * (xx - 3.0 * yy) - yy * (3.0 * xx - yy));
#endif

  /* Colours are packed end to end: four of them in three texels. Square numbers leave at most one over. */
  ivec2 first = splat * ivec2(HARMONIC_TEXELS, 1);
  vec3 colour = vec3(0.5);
  for (int i = 0; i < TERMS / 4; i++) {
    vec4 a = texelFetch(harmonics, first + ivec2(3 * i, 0), 0);
    vec4 b = texelFetch(harmonics, first + ivec2(3 * i + 1, 0), 0);
    vec4 c = texelFetch(harmonics, first + ivec2(3 * i + 2, 0), 0);
    colour += basis[4 * i] * a.xyz + basis[4 * i + 1] * vec3(a.w, b.xy);
    colour += basis[4 * i + 2] * vec3(b.zw, c.x) + basis[4 * i + 3] * c.yzw;
  }
#if TERMS % 4 == 1
  colour += basis[TERMS - 1] * texelFetch(harmonics, first + ivec2(HARMONIC_TEXELS - 1, 0), 0).xyz;
#endif
  return max(colour, vec3(0.0));
}
