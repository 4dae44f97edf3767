/* Shapes, and the affine maps from an array's indices to positions in memory. */
#ifndef COTAN_BASE_LAYOUT_H
#define COTAN_BASE_LAYOUT_H

#include "cotan.h"

/* A matrix product iterates over one axis more than its result has. */
enum { MAX_AXES = CT_MAX_RANK + 1 };

/* Borrows its lengths. */
typedef struct {
    int rank;
    const int64_t *dims;
} Shape;

#define SCALAR_SHAPE ((Shape){0, NULL})
#define SHAPE(...) \
    ((Shape){(int)(sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), \
             (const int64_t[]){__VA_ARGS__}})

/* A set of axes, a bit each. */
typedef uint32_t AxisSet;

static inline AxisSet only_axis(int axis) { return (AxisSet)1 << axis; }
static inline AxisSet all_axes(int rank) { return only_axis(rank) - 1; }
static inline bool has_axis(AxisSet axes, int axis) { return axes >> axis & 1; }

/* Element (i, j, ...) lies at offset + i * strides[0] + j * strides[1] + ... */
typedef struct {
    int rank;
    int64_t offset;
    int64_t dims[MAX_AXES], strides[MAX_AXES];
} Layout;

/* Fails if the shape is past the limits on rank and size. */
int64_t shape_checked_size(Shape shape);
int64_t shape_size(Shape shape);
/* The product of the lengths of `axes`. */
int64_t shape_size_of(Shape shape, AxisSet axes);
bool shape_equal(Shape a, Shape b);
bool shape_broadcasts_to(Shape from, Shape to);
/* These return scratch memory. */
const char *shape_text(Shape shape);
Shape shape_broadcast(Shape a, Shape b);
Shape shape_join(Shape first, Shape second);
Shape shape_with(Shape shape, int axis, int64_t length);
Shape shape_insert(Shape shape, int axis, int64_t length);
/* Without `axes`, or with length 1 there. */
Shape shape_reduced(Shape shape, AxisSet axes, bool keep);
/* Axes [begin, end). */
Shape shape_part(Shape shape, int begin, int end);

void row_major_strides(Shape shape, int64_t *strides);
bool is_row_major(Shape shape, const int64_t *strides);

static inline Shape layout_shape(const Layout *layout) {
    return (Shape){layout->rank, layout->dims};
}
Layout layout_of(Shape shape, int64_t offset, const int64_t *strides);
Layout layout_row_major(Shape shape);
void layout_append(Layout *layout, int64_t length, int64_t stride);
Layout layout_broadcast(const Layout *layout, Shape to);
/* Keeps `count` elements of an axis, from `start` in steps of `step`. */
void layout_slice(Layout *layout, int axis, int64_t start, int64_t count, int64_t step);
/* Drops axes of length 1, and merges neighbours that step as one. */
Layout layout_coalesced(const Layout *layout);
/* `outer` picks elements of an array by their row-major positions, and `inner` says where that
 * array lies. Gives where the picked elements lie, if one layout can say so. */
bool layout_compose(const Layout *outer, const Layout *inner, Layout *composed);
/* The highest position that it picks, or the lowest. */
int64_t layout_extreme(const Layout *layout, bool highest);
/* Where the element with that row-major position lies. */
int64_t layout_locate(const Layout *layout, int64_t position);

#endif
