#include "base/layout.h"

#include "base/text.h"

#include <inttypes.h>

/* Far past any memory, and low enough that sums of byte counts cannot overflow. */
#define LARGEST_SIZE ((int64_t)1 << 48)

static void check_rank(int rank, int limit) {
    if (rank > limit)
        fail("the result needs more than %d axes; merge some with ct_reshape", CT_MAX_RANK);
}

int64_t shape_checked_size(Shape shape) {
    check_rank(shape.rank, CT_MAX_RANK);
    int64_t size = 1;
    bool empty = false;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] < 0)
            fail("shape %s has a negative length; lengths must be 0 or more", shape_text(shape));
        empty |= shape.dims[axis] == 0;
        if (__builtin_mul_overflow(size, MAX(shape.dims[axis], 1), &size) || size > LARGEST_SIZE)
            fail("shape %s is too large: its size overflows the limit of 2^48 elements; use a "
                 "smaller shape",
                 shape_text(shape));
    }
    return empty ? 0 : size;
}

int64_t shape_size_of(Shape shape, AxisSet axes) {
    int64_t size = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (has_axis(axes, axis))
            size *= shape.dims[axis];
    return size;
}

int64_t shape_size(Shape shape) { return shape_size_of(shape, all_axes(shape.rank)); }

bool shape_equal(Shape a, Shape b) {
    if (a.rank != b.rank)
        return false;
    for (int axis = 0; axis < a.rank; axis++)
        if (a.dims[axis] != b.dims[axis])
            return false;
    return true;
}

bool shape_broadcasts_to(Shape from, Shape to) {
    if (from.rank > to.rank)
        return false;
    for (int axis = 0; axis < from.rank; axis++)
        if (from.dims[axis] != 1 && from.dims[axis] != to.dims[axis + to.rank - from.rank])
            return false;
    return true;
}

const char *shape_text(Shape shape) {
    Text text = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        text_add(&text, "%s%" PRId64, axis ? ", " : "", shape.dims[axis]);
    return format_text("[%s]", text_of(&text));
}

Shape shape_broadcast(Shape a, Shape b) {
    if (shape_broadcasts_to(b, a))
        return a;
    if (shape_broadcasts_to(a, b))
        return b;
    int rank = MAX(a.rank, b.rank);
    int64_t *dims = SCRATCH(int64_t, rank);
    for (int back = 1; back <= rank; back++) {
        int64_t in_a = back <= a.rank ? a.dims[a.rank - back] : 1;
        int64_t in_b = back <= b.rank ? b.dims[b.rank - back] : 1;
        if (in_a != in_b && in_a != 1 && in_b != 1)
            fail("shapes %s and %s do not broadcast; counted from the last axis, lengths must be "
                 "equal or 1, so reshape one of them",
                 shape_text(a), shape_text(b));
        dims[rank - back] = in_a == 1 ? in_b : in_a;
    }
    shape_checked_size((Shape){rank, dims});
    return (Shape){rank, dims};
}

Shape shape_join(Shape first, Shape second) {
    int64_t *dims = SCRATCH(int64_t, first.rank + second.rank);
    for (int axis = 0; axis < first.rank; axis++)
        dims[axis] = first.dims[axis];
    for (int axis = 0; axis < second.rank; axis++)
        dims[first.rank + axis] = second.dims[axis];
    Shape joined = {first.rank + second.rank, dims};
    shape_checked_size(joined);
    return joined;
}

Shape shape_with(Shape shape, int axis, int64_t length) {
    int64_t *dims = SCRATCH_COPY(int64_t, shape.dims, shape.rank);
    dims[axis] = length;
    shape_checked_size((Shape){shape.rank, dims});
    return (Shape){shape.rank, dims};
}

Shape shape_insert(Shape shape, int axis, int64_t length) {
    return shape_join(shape_join(shape_part(shape, 0, axis), SHAPE(length)),
                      shape_part(shape, axis, shape.rank));
}

Shape shape_reduced(Shape shape, AxisSet axes, bool keep) {
    int64_t *dims = SCRATCH(int64_t, shape.rank);
    int rank = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        if (keep || !has_axis(axes, axis))
            dims[rank++] = has_axis(axes, axis) ? 1 : shape.dims[axis];
    return (Shape){rank, dims};
}

Shape shape_part(Shape shape, int begin, int end) {
    return begin < end ? (Shape){end - begin, shape.dims + begin} : SCALAR_SHAPE;
}

void row_major_strides(Shape shape, int64_t *strides) {
    int64_t stride = 1;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        strides[axis] = shape.dims[axis] == 1 ? 0 : stride;
        stride *= MAX(shape.dims[axis], 1);
    }
}

bool is_row_major(Shape shape, const int64_t *strides) {
    int64_t stride = 1;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        if (shape.dims[axis] > 1 && strides[axis] != stride)
            return shape_size(shape) == 0;
        stride *= shape.dims[axis];
    }
    return true;
}

void layout_append(Layout *layout, int64_t length, int64_t stride) {
    check_rank(layout->rank + 1, MAX_AXES);
    layout->dims[layout->rank] = length;
    layout->strides[layout->rank++] = length == 1 ? 0 : stride;
}

Layout layout_of(Shape shape, int64_t offset, const int64_t *strides) {
    Layout layout = {.offset = offset};
    for (int axis = 0; axis < shape.rank; axis++)
        layout_append(&layout, shape.dims[axis], strides ? strides[axis] : 0);
    return layout;
}

Layout layout_row_major(Shape shape) {
    Layout layout = layout_of(shape, 0, NULL);
    row_major_strides(shape, layout.strides);
    return layout;
}

Layout layout_broadcast(const Layout *layout, Shape to) {
    Layout wider = layout_of(to, layout->offset, NULL);
    for (int axis = 0; axis < layout->rank; axis++)
        wider.strides[axis + to.rank - layout->rank] = layout->strides[axis];
    return wider;
}

void layout_slice(Layout *layout, int axis, int64_t start, int64_t count, int64_t step) {
    if (count > 0)
        layout->offset += start * layout->strides[axis];
    layout->dims[axis] = count;
    layout->strides[axis] = count > 1 ? layout->strides[axis] * step : 0;
}

Layout layout_coalesced(const Layout *layout) {
    Layout merged = {.offset = layout->offset};
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t length = layout->dims[axis], stride = layout->strides[axis];
        if (length == 1)
            continue;
        if (merged.rank > 0 && merged.strides[merged.rank - 1] == stride * length)
            length *= merged.dims[--merged.rank];
        layout_append(&merged, length, stride);
    }
    return merged;
}

int64_t layout_extreme(const Layout *layout, bool highest) {
    int64_t position = layout->offset;
    for (int axis = 0; axis < layout->rank; axis++)
        if ((layout->strides[axis] > 0) == highest)
            position += layout->strides[axis] * (layout->dims[axis] - 1);
    return position;
}

static void unravel(const Layout *layout, int64_t position, int64_t *index) {
    for (int axis = layout->rank - 1; axis > 0; axis--) {
        index[axis] = position % layout->dims[axis];
        position /= layout->dims[axis];
    }
    index[0] = position;
}

int64_t layout_locate(const Layout *layout, int64_t position) {
    int64_t index[MAX_AXES], place = layout->offset;
    unravel(layout, position, index);
    for (int axis = 0; axis < layout->rank; axis++)
        place += index[axis] * layout->strides[axis];
    return place;
}

/* A step along an outer axis moves the inner index by a fixed amount, provided that no inner
 * coordinate ever carries: that is, if its extremes stay in range. */
bool layout_compose(const Layout *outer, const Layout *inner_layout, Layout *composed) {
    Layout result = layout_of(layout_shape(outer), 0, NULL);
    if (shape_size(layout_shape(outer)) > 0) {
        Layout inner = layout_coalesced(inner_layout);
        int64_t origin[MAX_AXES], next[MAX_AXES], below[MAX_AXES] = {0}, above[MAX_AXES] = {0};
        unravel(&inner, outer->offset, origin);
        result.offset = layout_locate(&inner, outer->offset);
        for (int axis = 0; axis < outer->rank; axis++) {
            if (outer->dims[axis] == 1)
                continue;
            unravel(&inner, outer->offset + outer->strides[axis], next);
            for (int k = 0; k < inner.rank; k++) {
                int64_t move = next[k] - origin[k], reach;
                if (__builtin_mul_overflow(move, outer->dims[axis] - 1, &reach))
                    return false;
                (move < 0 ? below : above)[k] += reach;
                if (origin[k] + below[k] < 0 || origin[k] + above[k] >= inner.dims[k])
                    return false;
                result.strides[axis] += move * inner.strides[k];
            }
        }
    }
    *composed = result;
    return true;
}
