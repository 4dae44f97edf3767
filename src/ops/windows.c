/* Convolution and pooling: a sliding view, then a product or a reduction. */
#include "ops/complex.h"
#include "ops/reductions.h"

#include <math.h>

static const ct_window_options defaults;

static int setting(int given, int fallback, const char *name) {
    if (given < 0)
        fail("the %s is %d; it must be positive, or 0 for the default", name, given);
    return given ? given : fallback;
}

/* From [batch, places..., channels] to [batch, places..., window..., channels]. */
static Node *slide(Node *node, Shape window, const ct_window_options *options, bool tiles,
                   Node *filler) {
    const char *given = node_text(node);
    for (int k = 0; k < window.rank; k++) {
        int padding = setting(options->padding[k], 0, "padding");
        node = pad_axis(node, 1 + k, padding, padding, filler);
    }
    Layout whole = layout_row_major(node->shape), layout = {0};
    layout_append(&layout, whole.dims[0], whole.strides[0]);
    for (int k = 0; k < window.rank; k++) {
        int64_t length = whole.dims[1 + k], dilation = setting(options->dilation[k], 1, "dilation");
        if (window.dims[k] < 1 || length < 1 || window.dims[k] - 1 > (length - 1) / dilation)
            fail("the window %s does not fit in %s, padded to %s; use a smaller one, of lengths 1 "
                 "or more, or more padding",
                 shape_text(window), given, shape_text(node->shape));
        int64_t stride = options->stride[k] || !tiles ? setting(options->stride[k], 1, "stride")
                                                      : window.dims[k];
        layout_append(&layout, length, whole.strides[1 + k]);
        layout_slice(&layout, 1 + k, 0, (length - 1 - (window.dims[k] - 1) * dilation) / stride + 1,
                     stride);
    }
    for (int k = 0; k < window.rank; k++) {
        layout_append(&layout, whole.dims[1 + k], whole.strides[1 + k]);
        layout_slice(&layout, layout.rank - 1, 0, window.dims[k], MAX(options->dilation[k], 1));
    }
    layout_append(&layout, node_dim(node, -1), whole.strides[whole.rank - 1]);
    return view(node, &layout);
}

static void require_layout(const Node *node, int spatial, const char *role, const char *first,
                           const char *last) {
    if (node->shape.rank != spatial + 2)
        fail("%s is %s; it must be [%s, %swidth, %s]", role, node_text(node), first,
             spatial == 2 ? "height, " : "", last);
}

/* Patches [places, taps, groups, in] by a kernel [groups, out, taps, in]. */
static Node *correlate(Node *patches, Node *kernel) {
    int64_t places = node_dim(patches, 0), groups = node_dim(patches, 2);
    int64_t inner = node_dim(patches, 1) * node_dim(patches, 3), out = node_dim(kernel, 1);
    if (groups == 1)
        return matmul(reshape(patches, SHAPE(places, inner)),
                      transposed(reshape(kernel, SHAPE(out, inner))));
    if (node_dim(patches, 3) == 1 && out == 1)
        return reduce(
            OP_ADD,
            binary(OP_MUL, patches, move_axis(reshape(kernel, SHAPE(groups, inner, 1)), 0, 1)),
            only_axis(1));
    Node *grouped = reshape(move_axis(patches, 2, 0), SHAPE(groups, places, inner));
    return move_axis(matmul(grouped, transposed(reshape(kernel, SHAPE(groups, out, inner)))), 0, 1);
}

static Array convolve(Value *input, Value *weights, int spatial, const ct_window_options *options) {
    ct_dtype dtype = inexact_dtype(common_dtype(2, (Value *[]){input, weights}));
    Array x = operand_within(input, working_dtype(dtype)),
          kernel = operand_within(weights, working_dtype(dtype));
    require_layout(x.real, spatial, "the input", "batch", "channels");
    require_layout(kernel.real, spatial, "the kernel", "out", "in");
    int64_t groups = setting(options->groups, 1, "number of groups");
    int64_t out = node_dim(kernel.real, 0), in = node_dim(kernel.real, -1);
    if (out % groups || node_dim(x.real, -1) % groups || node_dim(x.real, -1) / groups != in)
        fail("the kernel %s does not fit the input %s in %" PRId64
             " groups; the groups must divide its first length, and its last must be the channels "
             "of one group",
             value_text(weights), value_text(input), groups);
    Shape window = shape_part(kernel.real->shape, 1, 1 + spatial), places = SCALAR_SHAPE;
    EACH_PART (x, part) {
        Node *patches = slide(*part, window, options, false, constant((*part)->dtype, 0));
        places = shape_part(patches->shape, 0, 1 + spatial);
        *part = reshape(patches, SHAPE(shape_size(places), shape_size(window), groups, in));
    }
    EACH_PART (kernel, part)
        *part = reshape(*part, SHAPE(groups, out / groups, shape_size(window), in));
    Array result = complex_product(correlate, x, kernel);
    EACH_PART (result, part)
        *part = reshape(*part, shape_join(places, SHAPE(out)));
    return array_cast(result, dtype);
}

ct_val ct_conv1d(ct_val v, ct_val kernel, const ct_window_options *options) {
    RETURN_ARRAY(convolve(value_of(v), value_of(kernel), 1, options ? options : &defaults));
}

ct_val ct_conv2d(ct_val v, ct_val kernel, const ct_window_options *options) {
    RETURN_ARRAY(convolve(value_of(v), value_of(kernel), 2, options ? options : &defaults));
}

static Array pool(Array array, bool averages, Shape window, const ct_window_options *options) {
    if (window.rank < 1 || window.rank > 2)
        fail("the window is %s; give one or two lengths", shape_text(window));
    require_layout(averages ? array.real : only_real(array), window.rank, "the input", "batch",
                   "channels");
    ct_dtype dtype = averages ? inexact_dtype(array.real->dtype) : array.real->dtype;
    AxisSet axes = all_axes(window.rank) << (1 + window.rank);
    EACH_PART (array, part) {
        Node *x = cast(*part, dtype_is(dtype, KIND_HALF) ? CT_F32 : dtype);
        Node *patches =
            slide(x, window, options, true, constant(x->dtype, averages ? 0 : -INFINITY));
        *part =
            cast(remove_axes(
                     averages ? mean_over(patches, axes) : reduce(OP_MAXIMUM, patches, axes), axes),
                 dtype);
    }
    return array;
}

ct_val ct_max_pool(ct_val v, ct_shape window, const ct_window_options *options) {
    RETURN_ARRAY(pool(array_at(v), false, checked_shape(&window), options ? options : &defaults));
}

ct_val ct_avg_pool(ct_val v, ct_shape window, const ct_window_options *options) {
    RETURN_ARRAY(pool(array_at(v), true, checked_shape(&window), options ? options : &defaults));
}
