// What the stages share: the constants of the method and the layout of the data.
//
// Python reads the integer constants and the plain structs of these files, so they are declared only here.

constexpr float LEAST_ALPHA = 1.0f / 255;  // a splat fainter than this leaves a pixel alone
constexpr float MOST_ALPHA = 0.99f;        // keeps 1 - alpha away from zero, since the gradient divides by it
constexpr float SATURATED = 1e-4f;         // a pixel that lets less light through is finished
constexpr float LOG2_LEAST_ALPHA = -7.99435344f;

// A table holds splats in groups of LANES, field after field: table[group][field][lane]. These are the fields of the
// parameters, of their gradients and of Adam's moments.
constexpr int POSITION = 0;
constexpr int LOG_SCALE = 3;
constexpr int ROTATION = 6;  // a quaternion of any length, w first
constexpr int OPACITY_LOGIT = 10;
constexpr int HARMONICS = 11;  // RGB for each coefficient

template <class T> INLINE T* group_of(T* table, int fields, int group) {
    return table + (long long)group * fields * LANES;
}

// A picture is planes of floats. Its colour is premultiplied, without the background.
constexpr int TRANSMITTANCE = 3;
constexpr int DEPTH = 4;  // the sum of weight times depth
constexpr int PLANES = 5;

// The distances between a picture's rows and between its planes. They fit the largest picture of a run.
struct Strides {
    int row;
    int plane;
};

// The camera, and how to draw through it.
struct View {
    Vector<float> rotation[3];  // camera from world
    Vector<float> position;
    Vector<float> background;
    float focal[2];
    float principal_point[2];
    float near;
    int width;
    int height;
    int sh_degree;
    int orthographic;
    int antialiased;
};

// Tiles are numbered down each column.
INLINE int tile_columns(const View& view) { return divide_up(view.width, TILE_WIDTH); }
INLINE int tile_rows(const View& view) { return divide_up(view.height, TILE_HEIGHT); }

// Sizes that only the device knows.
struct Counts {
    int visible;         // splats that touch a tile
    int pairs;           // of a splat and a tile that it touches; 0 after an overflow
    int most_pairs;      // of any picture so far
    int segment_length;  // see tiles.cuh
    int overflow;        // 0, or how many pairs the buffers were too small for. Stays set until the host clears it
};

// A splat on the screen. At an offset (dx, dy) from its centre,
//     u = u_per_x dx + u_per_y dy,   v = v_per_x dx,   alpha = 2 ^ (log_opacity - u^2 - v^2).
// Unlike the usual conic, this form loses no digits on long thin splats, and v is the same down a column of pixels.
template <class T> struct Footprint {
    T x, y;
    T u_per_x, u_per_y, v_per_x;
    T log_opacity;
    Vector<T> colour;
    T depth;
};

// With g the gradient of the loss by ln(alpha) at a pixel: the sums over pixels of g, g u, g v and so on. The
// gradients of the centre, the shape and the opacity all follow from these six.
struct FootprintGradient {
    Floats g, gu, gv, guu, guv, gvv;
    Vectors colour;
    Floats depth_or_unrest;  // the gradient by depth; or, for density control, the sum of |g|
    Floats weight;           // for density control: the sum of the splat's share in each pixel
};
