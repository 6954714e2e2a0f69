// Real spherical harmonics up to degree 3, with the Condon-Shortley phase, in the order of the standard PLY.

struct Harmonic {
    Floats value;
    Vectors slope;  // the gradient of the polynomial by the direction
};

// Calls visit(index, harmonic) for each harmonic of a unit direction. A slope that is not used compiles to nothing.
template <class Visit> INLINE void for_each_harmonic(const Vectors& direction, int degree, Visit visit) {
    const Floats x = direction.x, y = direction.y, z = direction.z;
    const Floats xx = x * x, yy = y * y, zz = z * z, xy = x * y, yz = y * z, xz = x * z;
    const Floats zero = 0.0f, one = 1.0f;
    const auto term = [&](int index, float norm, Floats polynomial, const Vectors& slope) {
        visit(index, Harmonic{norm * polynomial, scaled(slope, norm)});
    };

    term(0, 0.28209479f, one, {zero, zero, zero});
    if (degree < 1) return;
    term(1, -0.48860251f, y, {zero, one, zero});
    term(2, 0.48860251f, z, {zero, zero, one});
    term(3, -0.48860251f, x, {one, zero, zero});
    if (degree < 2) return;
    term(4, 1.09254843f, xy, {y, x, zero});
    term(5, -1.09254843f, yz, {zero, z, y});
    term(6, 0.31539157f, 2 * zz - xx - yy, {-2 * x, -2 * y, 4 * z});
    term(7, -1.09254843f, xz, {z, zero, x});
    term(8, 0.54627422f, xx - yy, {2 * x, -2 * y, zero});
    if (degree < 3) return;
    term(9, -0.59004359f, y * (3 * xx - yy), {6 * xy, 3 * (xx - yy), zero});
    term(10, 2.89061144f, xy * z, {yz, xz, xy});
    term(11, -0.45704580f, y * (4 * zz - xx - yy), {-2 * xy, 4 * zz - xx - 3 * yy, 8 * yz});
    term(12, 0.37317633f, z * (2 * zz - 3 * xx - 3 * yy), {-6 * xz, -6 * yz, 6 * zz - 3 * xx - 3 * yy});
    term(13, -0.45704580f, x * (4 * zz - xx - yy), {4 * zz - 3 * xx - yy, -2 * xy, 8 * xz});
    term(14, 1.44530572f, z * (xx - yy), {2 * xz, -2 * yz, xx - yy});
    term(15, -0.59004359f, x * (xx - 3 * yy), {3 * (xx - yy), -6 * xy, zero});
}

// The direction in which a view sees each splat.
struct Sight {
    Vectors direction;
    Floats inverse_distance;  // 0 if the direction does not depend on the position

    INLINE Sight(const View& view, const Vectors& position) {
        const Vectors offset = position - view.position;
        inverse_distance = 1 / square_root(larger(dot(offset, offset), 1e-30f));
        direction = scaled(offset, inverse_distance);
        if (view.orthographic) {
            direction = scaled(view.rotation[2], 1.0f);
            inverse_distance = 0.0f;
        }
    }
};
