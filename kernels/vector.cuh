// Three components, each a `float` or `Floats`.

template <class T> struct Vector {
    T x, y, z;
};
using Vectors = Vector<Floats>;

template <class T> INLINE Vectors operator+(const Vectors& a, const Vector<T>& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}
template <class T> INLINE Vectors operator-(const Vectors& a, const Vector<T>& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}
template <class T> INLINE Vectors operator*(const Vectors& a, const Vector<T>& b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
}
template <class T> INLINE Vectors scaled(const Vector<T>& a, Floats factor) {
    return {a.x * factor, a.y * factor, a.z * factor};
}
template <class T> INLINE Floats dot(const Vectors& a, const Vector<T>& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

INLINE Vectors cross(const Vectors& a, const Vectors& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

INLINE Vectors where(Mask mask, const Vectors& a) {
    return {mask ? a.x : Floats(0), mask ? a.y : Floats(0), mask ? a.z : Floats(0)};
}

// A 3x3 matrix is three rows.
template <class T> INLINE Vectors times(const Vector<T>* rows, const Vectors& a) {
    return {dot(a, rows[0]), dot(a, rows[1]), dot(a, rows[2])};
}
template <class T> INLINE Vectors transpose_times(const Vector<T>* rows, const Vectors& a) {
    return scaled(rows[0], a.x) + scaled(rows[1], a.y) + scaled(rows[2], a.z);
}

// Three fields of a table, `LANES` apart.
INLINE Vectors load_vectors(const float* from) { return {load(from), load(from + LANES), load(from + 2 * LANES)}; }
