/* Cotan: lazy arrays with composable derivatives. This header is the reference.
 *
 * Values live in scopes (ct_enter), errors are values (ct_error), and in C11 and C++ a number may
 * stand wherever a ct_val is taken. Every macro has an exported function behind it. */
#ifndef COTAN_H
#define COTAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define CT_API __attribute__((visibility("default")))
#define CT_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define CT_API
#define CT_PRINTF(text, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Types ---- */

/* Handles are passed by value, and their fields are private. */

/* An immutable array, a list or dict of values, a plain leaf, or an error. Zeroed, it is CT_NONE.
 */
typedef struct {
    uint64_t tag, bits;
} ct_val;

/* A function of (x, data). */
typedef struct {
    uint64_t tag, bits;
} ct_fn;

typedef struct {
    uint64_t depth, serial;
} ct_scope;

/* In memory a bool is a byte, f16 and bf16 are 16 bits, and a complex element is two floats or two
 * doubles, the real part first. */
typedef enum {
    CT_BOOL,
    CT_I8,
    CT_I16,
    CT_I32,
    CT_I64,
    CT_U8,
    CT_U16,
    CT_U32,
    CT_U64,
    CT_F16,
    CT_BF16,
    CT_F32,
    CT_F64,
    CT_C64,
    CT_C128
} ct_dtype;

#define CT_MAX_RANK 16

/* CT_SHAPE(2, 3) or CT_SCALAR. */
typedef struct {
    int rank;
    int64_t dims[CT_MAX_RANK];
} ct_shape;

/* CT_ALL, CT_AXES(0, -1), or CT_KEEP(-1) and CT_KEEP_ALL, which keep reduced axes with length 1.
 * Negative axes count from the end. An int may stand for one axis. */
typedef struct {
    int count; /* -1 for all */
    bool keep;
    int axes[CT_MAX_RANK];
} ct_axes;

CT_API ct_shape ct_make_shape(int rank, const int64_t *dims);
CT_API ct_axes ct_make_axes(int count, const int *axes, bool keep);

/* ---- Scopes ---- */

/* Opens a scope on the calling thread. The innermost scope owns each new value and function. */
CT_API ct_scope ct_enter(void);
/* Frees what the scope owns, and closes any scope still open inside it. Returns nonzero, and
 * prints the message, if an error arose there that nobody read. */
CT_API int ct_leave(ct_scope scope);
/* Frees all that the scope owns but `v`, evaluates `v`, and returns its new handle. Scopes open
 * inside are closed. A loop that sweeps its state runs in constant memory. */
CT_API ct_val ct_sweep(ct_scope scope, ct_val v);
/* Evaluates `v` and gives it a handle that outlives scopes, and that threads may use at once,
 * until ct_drop. The macros ct_keep and ct_drop take functions too. */
CT_API ct_val ct_keep(ct_val v);
CT_API ct_fn ct_keep_fn(ct_fn f);
CT_API int ct_drop(ct_val v);
CT_API int ct_drop_fn(ct_fn f);

/* ---- Errors ---- */

/* A failing call returns an error value, and every call passes one on. ct_error gives NULL, or the
 * message, which lasts as long as the value. It does not evaluate. Its macro takes functions too.
 */
CT_API const char *ct_error(ct_val v);
CT_API const char *ct_error_fn(ct_fn f);
/* The same for this thread's latest call that returned a status, a number or a shape. The message
 * lasts until the next such call. */
CT_API const char *ct_last_error(void);
/* An error of your own. */
CT_API ct_val ct_fail(const char *format, ...) CT_PRINTF(1, 2);
CT_API ct_val ct_fail_text(const char *message);
/* Sets what ct_leave calls, on any thread, with an unread error. NULL is silent. */
CT_API void ct_on_unread_error(void (*report)(const char *message));
/* The default: writes the message to stderr. */
CT_API void ct_print_error(const char *message);

/* ---- Making arrays ---- */

/* Copies row-major elements. */
CT_API ct_val ct_array(const void *elements, ct_shape shape, ct_dtype dtype);
CT_API ct_val ct_scalar(double value, ct_dtype dtype);
CT_API ct_val ct_zeros(ct_shape shape, ct_dtype dtype);
CT_API ct_val ct_ones(ct_shape shape, ct_dtype dtype);
CT_API ct_val ct_full(ct_shape shape, double value, ct_dtype dtype);
/* These two map over trees. */
CT_API ct_val ct_zeros_like(ct_val v);
CT_API ct_val ct_ones_like(ct_val v);
/* 0, 1, ..., count - 1. */
CT_API ct_val ct_arange(int64_t count, ct_dtype dtype);
CT_API ct_val ct_eye(int64_t n, ct_dtype dtype);

/* What a number becomes where it stands for a ct_val. It takes the other operand's dtype; but a
 * floating number beside integers or bools gives f32, numbers alone give f64 or i64, and an
 * integer that does not fit is an error. In a tree or as an argument it is a 0-d array. */
CT_API ct_val ct_from_double(double number);
CT_API ct_val ct_from_int(int64_t number);
CT_API ct_val ct_from_uint(uint64_t number);
CT_API ct_val ct_from_bool(bool truth);
/* Beside f64 it gives c128, and beside any other real array c64. It needs a scope. */
CT_API ct_val ct_from_complex(double real, double imaginary);

/* ---- Random numbers ---- */

/* A key is a u32 array of shape [2]. The same key always gives the same numbers. */
CT_API ct_val ct_random_key(uint64_t seed);
/* A list of `count` independent keys. */
CT_API ct_val ct_random_split(ct_val key, int count);
/* The key for an integer, such as a step number. */
CT_API ct_val ct_random_fold(ct_val key, ct_val integer);
/* Uniform in [0, 1). */
CT_API ct_val ct_random_uniform(ct_val key, ct_shape shape, ct_dtype dtype);
CT_API ct_val ct_random_normal(ct_val key, ct_shape shape, ct_dtype dtype);
/* True with the given probability, which broadcasts to `shape`. */
CT_API ct_val ct_random_bernoulli(ct_val key, ct_val probability, ct_shape shape);
/* Uniform i64 in [low, high). */
CT_API ct_val ct_random_integers(ct_val key, int64_t low, int64_t high, ct_shape shape);
/* 0, ..., count - 1 in random order, as i64. */
CT_API ct_val ct_random_permutation(ct_val key, int64_t count);

/* ---- Reading arrays ---- */

/* Computes every array of a tree in one pass, and returns it. */
CT_API ct_val ct_eval(ct_val v);
/* The one element of an array; NaN on failure. */
CT_API double ct_item(ct_val v);
/* Converts the `count` elements of `v` into `out`, row-major. Returns 0 on success; failure fills
 * a floating `out` with NaN. */
CT_API int ct_read(ct_val v, void *out, size_t count, ct_dtype dtype);
/* These do not evaluate. On failure they give -1 (as the rank, for a shape). */
CT_API int ct_rank(ct_val v);
CT_API int64_t ct_dim(ct_val v, int axis);
CT_API int64_t ct_size(ct_val v);
CT_API ct_shape ct_shape_of(ct_val v);
CT_API ct_dtype ct_dtype_of(ct_val v);
/* Any value as text, long arrays abridged. The text lasts as long as the innermost scope holds its
 * values; it is NULL on failure. */
CT_API const char *ct_format(ct_val v);
/* Writes that text and a newline to stdout. Returns 0 on success. */
CT_API int ct_print(ct_val v);

/* ---- Trees ---- */

typedef struct {
    const char *key;
    ct_val value;
} ct_entry;

typedef enum {
    CT_KIND_NONE,
    CT_KIND_ARRAY,
    CT_KIND_LIST,
    CT_KIND_DICT,
    CT_KIND_INT,
    CT_KIND_PTR,
    CT_KIND_ERROR
} ct_kind;

/* CT_NONE, CT_LIST(a, b) and CT_DICT("k", v). The macros take 1 to 64 items or 1 to 32 entries. A
 * dict copies its keys, and orders its entries by them. */
CT_API ct_val ct_none(void);
CT_API ct_val ct_list(size_t count, const ct_val *items);
CT_API ct_val ct_dict(size_t count, const ct_entry *entries);
/* An item of a list, or of a dict in key order. A negative index counts from the end. */
CT_API ct_val ct_nth(ct_val tree, int64_t index);
CT_API ct_val ct_get(ct_val dict, const char *key);
/* The number of items of a list or dict; -1 on failure. */
CT_API int64_t ct_len(ct_val tree);
/* A dict's key, valid as long as the dict; NULL on failure. */
CT_API const char *ct_key(ct_val dict, int64_t index);
CT_API ct_kind ct_kind_of(ct_val v);

/* The list of a tree's arrays, in order; and the same tree with those of a list in their place. */
CT_API ct_val ct_flatten(ct_val tree);
CT_API ct_val ct_unflatten(ct_val tree, ct_val arrays);
/* A dict of a tree's arrays by their paths, such as "layers.0.w". */
CT_API ct_val ct_paths(ct_val tree);
/* The tree of f(array, data) for each array. */
CT_API ct_val ct_map(ct_fn f, ct_val tree, ct_val data);

/* Marks each array of a tree as frozen, or not. In `x`, a frozen array may be of any dtype, and its
 * gradient is a frozen zero that takes no memory. Ops that map over a tree keep the mark, and do
 * not make frozen integers floating. */
CT_API ct_val ct_freeze(ct_val tree);
CT_API ct_val ct_thaw(ct_val tree);
/* 1 or 0 for an array; -1 on failure. */
CT_API int ct_is_frozen(ct_val v);

/* Plain leaves: ops and transforms leave them as they are, and a body can always read them. */
CT_API ct_val ct_int(int64_t n);
CT_API ct_val ct_ptr(const void *pointer);
/* On failure these give 0 and NULL. */
CT_API int64_t ct_to_int(ct_val v);
CT_API void *ct_to_ptr(ct_val v);

/* ---- Ops ---- */

/* Ops have NumPy's names and meanings. Elementwise ops broadcast, and map over trees, where an
 * array or a number beside a tree meets each of its leaves. */

/* Integers wrap around. ct_div is true division: integers give f32. */
CT_API ct_val ct_add(ct_val a, ct_val b);
CT_API ct_val ct_sub(ct_val a, ct_val b);
CT_API ct_val ct_mul(ct_val a, ct_val b);
CT_API ct_val ct_div(ct_val a, ct_val b);
CT_API ct_val ct_pow(ct_val a, ct_val b);
CT_API ct_val ct_neg(ct_val v);
CT_API ct_val ct_abs(ct_val v);
CT_API ct_val ct_sign(ct_val v);
CT_API ct_val ct_square(ct_val v);
CT_API ct_val ct_reciprocal(ct_val v);

/* An integer divided by 0 gives 0. ct_remainder has the sign of `b`, ct_fmod that of `a`. */
CT_API ct_val ct_floor_divide(ct_val a, ct_val b);
CT_API ct_val ct_remainder(ct_val a, ct_val b);
CT_API ct_val ct_fmod(ct_val a, ct_val b);

/* ct_maximum and ct_minimum pass NaN on; ct_fmax and ct_fmin skip it. On a tie the derivative
 * goes to `b`. */
CT_API ct_val ct_maximum(ct_val a, ct_val b);
CT_API ct_val ct_minimum(ct_val a, ct_val b);
CT_API ct_val ct_fmax(ct_val a, ct_val b);
CT_API ct_val ct_fmin(ct_val a, ct_val b);

/* ct_round and ct_rint both round halves to even. */
CT_API ct_val ct_floor(ct_val v);
CT_API ct_val ct_ceil(ct_val v);
CT_API ct_val ct_trunc(ct_val v);
CT_API ct_val ct_rint(ct_val v);
CT_API ct_val ct_round(ct_val v);

/* These give f32 for integers and bools. */
CT_API ct_val ct_sqrt(ct_val v);
CT_API ct_val ct_rsqrt(ct_val v);
CT_API ct_val ct_cbrt(ct_val v);
CT_API ct_val ct_exp(ct_val v);
CT_API ct_val ct_exp2(ct_val v);
CT_API ct_val ct_expm1(ct_val v);
CT_API ct_val ct_log(ct_val v);
CT_API ct_val ct_log2(ct_val v);
CT_API ct_val ct_log10(ct_val v);
CT_API ct_val ct_log1p(ct_val v);
CT_API ct_val ct_sin(ct_val v);
CT_API ct_val ct_cos(ct_val v);
CT_API ct_val ct_tan(ct_val v);
CT_API ct_val ct_arcsin(ct_val v);
CT_API ct_val ct_arccos(ct_val v);
CT_API ct_val ct_arctan(ct_val v);
CT_API ct_val ct_sinh(ct_val v);
CT_API ct_val ct_cosh(ct_val v);
CT_API ct_val ct_tanh(ct_val v);
CT_API ct_val ct_arcsinh(ct_val v);
CT_API ct_val ct_arccosh(ct_val v);
CT_API ct_val ct_arctanh(ct_val v);
CT_API ct_val ct_erf(ct_val v);
CT_API ct_val ct_erfc(ct_val v);
CT_API ct_val ct_erfinv(ct_val v);
CT_API ct_val ct_lgamma(ct_val v);
CT_API ct_val ct_tgamma(ct_val v);
CT_API ct_val ct_digamma(ct_val v);
CT_API ct_val ct_j0(ct_val v);
CT_API ct_val ct_j1(ct_val v);
CT_API ct_val ct_y0(ct_val v);
CT_API ct_val ct_y1(ct_val v);
CT_API ct_val ct_arctan2(ct_val a, ct_val b);
CT_API ct_val ct_hypot(ct_val a, ct_val b);
CT_API ct_val ct_copysign(ct_val a, ct_val b);
CT_API ct_val ct_logaddexp(ct_val a, ct_val b);

/* ct_gelu is the tanh form; ct_gelu_exact is x * Phi(x). */
CT_API ct_val ct_sigmoid(ct_val v);
CT_API ct_val ct_softplus(ct_val v);
CT_API ct_val ct_relu(ct_val v);
CT_API ct_val ct_silu(ct_val v);
CT_API ct_val ct_gelu(ct_val v);
CT_API ct_val ct_gelu_exact(ct_val v);

/* Arithmetic, ct_abs, ct_sign, equality, and the roots, exponentials, logarithms, and circular and
 * hyperbolic functions take complex arrays too. The gradient of a real L is dL/dx + i dL/dy. */
CT_API ct_val ct_complex(ct_val real, ct_val imaginary);
CT_API ct_val ct_real(ct_val v);
CT_API ct_val ct_imag(ct_val v);
CT_API ct_val ct_conjugate(ct_val v);
CT_API ct_val ct_angle(ct_val v);

/* These give bools. */
CT_API ct_val ct_equal(ct_val a, ct_val b);
CT_API ct_val ct_not_equal(ct_val a, ct_val b);
CT_API ct_val ct_less(ct_val a, ct_val b);
CT_API ct_val ct_less_equal(ct_val a, ct_val b);
CT_API ct_val ct_greater(ct_val a, ct_val b);
CT_API ct_val ct_greater_equal(ct_val a, ct_val b);
CT_API ct_val ct_logical_and(ct_val a, ct_val b);
CT_API ct_val ct_logical_or(ct_val a, ct_val b);
CT_API ct_val ct_logical_xor(ct_val a, ct_val b);
CT_API ct_val ct_logical_not(ct_val v);
CT_API ct_val ct_isnan(ct_val v);
CT_API ct_val ct_isinf(ct_val v);
CT_API ct_val ct_isfinite(ct_val v);

/* For integers. A shift by a negative count, or by the width or more, shifts every bit out. */
CT_API ct_val ct_bitwise_and(ct_val a, ct_val b);
CT_API ct_val ct_bitwise_or(ct_val a, ct_val b);
CT_API ct_val ct_bitwise_xor(ct_val a, ct_val b);
CT_API ct_val ct_left_shift(ct_val a, ct_val b);
CT_API ct_val ct_right_shift(ct_val a, ct_val b);
CT_API ct_val ct_bitwise_not(ct_val v);

/* A condition that is not bool is true where it is nonzero. */
CT_API ct_val ct_where(ct_val condition, ct_val a, ct_val b);
CT_API ct_val ct_clip(ct_val v, ct_val low, ct_val high);
/* A float becomes an integer by truncation, saturating, and NaN becomes 0. A complex array
 * becomes its real part. Derivatives pass through, by way of integers too, but not of bools. */
CT_API ct_val ct_cast(ct_val v, ct_dtype dtype);
/* The same value, with derivative 0. */
CT_API ct_val ct_stop_gradient(ct_val v);

/* One length may be -1, and is then inferred. */
CT_API ct_val ct_reshape(ct_val v, ct_shape shape);
/* `order` names every axis once; CT_ALL reverses them. */
CT_API ct_val ct_transpose(ct_val v, ct_axes order);
CT_API ct_val ct_swapaxes(ct_val v, int a, int b);
CT_API ct_val ct_broadcast_to(ct_val v, ct_shape shape);
CT_API ct_val ct_expand_dims(ct_val v, ct_axes axes);
/* CT_ALL removes every axis of length 1. */
CT_API ct_val ct_squeeze(ct_val v, ct_axes axes);
CT_API ct_val ct_flip(ct_val v, ct_axes axes);
CT_API ct_val ct_concatenate(ct_val list, int axis);
CT_API ct_val ct_stack(ct_val list, int axis);
/* A list of `count` equal parts. */
CT_API ct_val ct_split(ct_val v, int count, int axis);
/* `before` and `after` give the number of elements to add on each axis, as in CT_SHAPE(0, 1). */
CT_API ct_val ct_pad(ct_val v, ct_shape before, ct_shape after, ct_val value);
/* Zero above, or below, diagonal `k` of the last two axes. */
CT_API ct_val ct_tril(ct_val v, int64_t k);
CT_API ct_val ct_triu(ct_val v, int64_t k);

/* NumPy's notation with printf's integers: ct_at(v, "1:-1, ::-2, None, ..., %d", i). */
CT_API ct_val ct_at(ct_val v, const char *format, ...) CT_PRINTF(2, 3);
CT_API ct_val ct_at_text(ct_val v, const char *index);
/* `v` with `value`, broadcast and cast, at the index. Runs in place where `v` is not needed. */
CT_API ct_val ct_set(ct_val v, ct_val value, const char *format, ...) CT_PRINTF(3, 4);
CT_API ct_val ct_set_text(ct_val v, ct_val value, const char *index);

/* Indexing by integer arrays. Negative indices count from the end. One that is out of range is an
 * error: at once if the indices are already evaluated, and otherwise when the result is.
 * ct_gather(v, CT_LIST(i, CT_NONE, j)) is NumPy's v[i, :, j]. */
CT_API ct_val ct_gather(ct_val v, ct_val indices);
CT_API ct_val ct_take(ct_val v, ct_val indices, int axis);
CT_API ct_val ct_take_along_axis(ct_val v, ct_val indices, int axis);
/* `v` with `value` set, or added, at what ct_gather would pick. Of repeated indices, the last write
 * wins and alone has a derivative; additions all count. */
CT_API ct_val ct_scatter(ct_val v, ct_val value, ct_val indices);
CT_API ct_val ct_scatter_add(ct_val v, ct_val value, ct_val indices);
/* The block of that shape whose corner is `starts`, a list of one integer for each leading axis;
 * and `v` with `value` as such a block. The block must lie within `v`. */
CT_API ct_val ct_slice_at(ct_val v, ct_val starts, ct_shape shape);
CT_API ct_val ct_set_slice_at(ct_val v, ct_val value, ct_val starts);
/* Adds a last axis. A label outside [0, classes) is an error, as an index is. */
CT_API ct_val ct_one_hot(ct_val labels, int64_t classes, ct_dtype dtype);

/* Bools and integers sum and multiply as i64 (u64 if unsigned), and their mean is f32. */
CT_API ct_val ct_prod(ct_val v, ct_axes axes);
CT_API ct_val ct_sum(ct_val v, ct_axes axes);
CT_API ct_val ct_mean(ct_val v, ct_axes axes);
/* The mean square about the mean. */
CT_API ct_val ct_var(ct_val v, ct_axes axes);
/* The root of the sum of squares. Its derivative at 0 is 0. */
CT_API ct_val ct_norm(ct_val v, ct_axes axes);
/* Ties share the derivative evenly. */
CT_API ct_val ct_max(ct_val v, ct_axes axes);
CT_API ct_val ct_min(ct_val v, ct_axes axes);
/* The first extreme or NaN, as an i64 row-major index within `axes`. */
CT_API ct_val ct_argmax(ct_val v, ct_axes axes);
CT_API ct_val ct_argmin(ct_val v, ct_axes axes);
CT_API ct_val ct_any(ct_val v, ct_axes axes);
CT_API ct_val ct_all(ct_val v, ct_axes axes);
/* Over nothing but -inf these give -inf, 0 and -inf, with derivative 0. */
CT_API ct_val ct_logsumexp(ct_val v, ct_axes axes);
CT_API ct_val ct_softmax(ct_val v, ct_axes axes);
CT_API ct_val ct_log_softmax(ct_val v, ct_axes axes);
/* (v - mean) / sqrt(var + epsilon) * scale + bias, over the last axis. `scale` and `bias` may be
 * CT_NONE. */
CT_API ct_val ct_layer_norm(ct_val v, ct_val scale, ct_val bias, double epsilon);
/* v / sqrt(mean(v * v) + epsilon) * scale, likewise. */
CT_API ct_val ct_rms_norm(ct_val v, ct_val scale, double epsilon);

/* `flags` is 0, or any of these joined by |. */
enum {
    CT_REVERSE = 1,    /* from the last element, or step, to the first */
    CT_EXCLUSIVE = 2,  /* each result leaves out its own element */
    CT_LOW_MEMORY = 4, /* see ct_scan */
    CT_UPPER = 8,
    CT_UNIT_DIAGONAL = 16
};

/* These take CT_REVERSE and CT_EXCLUSIVE. Of ties, the later element has the derivative. */
CT_API ct_val ct_cumsum(ct_val v, int axis, int flags);
CT_API ct_val ct_cumprod(ct_val v, int axis, int flags);
CT_API ct_val ct_cummax(ct_val v, int axis, int flags);
CT_API ct_val ct_cummin(ct_val v, int axis, int flags);

/* Stable and ascending, with NaN last. */
CT_API ct_val ct_sort(ct_val v, int axis);
CT_API ct_val ct_argsort(ct_val v, int axis);
/* The list (the `k` largest in descending order, their indices). */
CT_API ct_val ct_top_k(ct_val v, int64_t k, int axis);

/* Leading axes broadcast, and a vector stands for a row or a column. */
CT_API ct_val ct_matmul(ct_val a, ct_val b);
/* alpha * matmul(a, b) + beta * c. */
CT_API ct_val ct_addmm(ct_val c, ct_val a, ct_val b, double alpha, double beta);
/* ct_einsum("...ij,jk->...ik", CT_LIST(a, b)). */
CT_API ct_val ct_einsum(const char *subscripts, ct_val operands);

/* These take square matrices, with leading axes that broadcast; `b` may be a vector. A singular
 * matrix gives infinities or NaN, as does ct_cholesky for one that is not positive definite. */
CT_API ct_val ct_solve(ct_val a, ct_val b);
/* Reads only the lower triangle; takes CT_UPPER and CT_UNIT_DIAGONAL. */
CT_API ct_val ct_solve_triangular(ct_val a, ct_val b, int flags);
/* The lower factor of the mean of `a` and its conjugate transpose. */
CT_API ct_val ct_cholesky(ct_val a);
/* log |det a|; and for a real matrix, the list (the determinant's sign, that). */
CT_API ct_val ct_logdet(ct_val a);
CT_API ct_val ct_slogdet(ct_val a);

/* One entry for each spatial axis. 0 is the default: a stride of 1, or in pooling the window's
 * size; no padding; a dilation of 1; one group. */
typedef struct {
    int stride[2], padding[2], dilation[2];
    int groups;
} ct_window_options;

/* Cross-correlation, channels last: [batch, (height,) width, in] with the kernel
 * [out, (height,) width, in / groups] gives [batch, (height,) width, out]. `options` may be NULL.
 */
CT_API ct_val ct_conv1d(ct_val v, ct_val kernel, const ct_window_options *options);
CT_API ct_val ct_conv2d(ct_val v, ct_val kernel, const ct_window_options *options);
/* Over windows of one or two lengths, on the same layout. Padding counts as 0 in an average. */
CT_API ct_val ct_max_pool(ct_val v, ct_shape window, const ct_window_options *options);
CT_API ct_val ct_avg_pool(ct_val v, ct_shape window, const ct_window_options *options);

/* Zeroed, every field has its default. */
typedef struct {
    double scale; /* by default 1 / sqrt(depth) */
    ct_val mask; /* broadcasts to [..., heads, queries, keys]: true attends, and a float is added */
    bool causal; /* no query sees a later key; the last query stands at the last key */
    int64_t window; /* a query sees only keys less than this far from it */
    ct_val sinks; /* [heads]: one more logit for each head, which takes weight and gives nothing */
} ct_attention_options;

/* softmax(scale * q k^T) v, for q of [..., heads, queries, depth], and k and v of [..., groups,
 * keys, depth], where each group serves that share of the heads. A query that sees nothing gives 0.
 * Memory is linear in the lengths, in reverse mode too. `options` may be NULL. */
CT_API ct_val ct_attention(ct_val q, ct_val k, ct_val v, const ct_attention_options *options);

/* ---- Functions and transforms ---- */

/* Derivatives are with respect to `x`; `data` carries all the rest. A body runs in a scope of its
 * own, so only what it returns or keeps outlives the call. */
CT_API ct_fn ct_function(ct_val (*body)(ct_val x, ct_val data));
/* The same from a callback with an environment, which must outlive the function. */
CT_API ct_fn ct_closure(void (*body)(void *environment, ct_val x, ct_val data, ct_val *result),
                        void *environment);
CT_API ct_val ct_call(ct_fn f, ct_val x, ct_val data);

/* `f` returns a floating scalar, or a list of one and auxiliary outputs. The gradient has the
 * structure, shapes and dtypes of `x`. ct_value_and_grad gives the list (what `f` returned,
 * gradient). */
CT_API ct_fn ct_grad(ct_fn f);
CT_API ct_fn ct_value_and_grad(ct_fn f);
/* These return the list (output, derivative). The tangent must match `x`, and the cotangent the
 * output; CT_NONE in either stands for zeros. */
CT_API ct_val ct_jvp(ct_fn f, ct_val x, ct_val data, ct_val tangent);
CT_API ct_val ct_vjp(ct_fn f, ct_val x, ct_val data, ct_val cotangent);

/* Calls `f` once, and gives the function of (cotangent, CT_NONE) that ct_vjp applies, to be called
 * any number of times. `output` may be NULL. */
CT_API ct_fn ct_pullback(ct_fn f, ct_val x, ct_val data, ct_val *output);
/* The Hessian of a scalar `f`, times `tangent`. */
CT_API ct_val ct_hvp(ct_fn f, ct_val x, ct_val data, ct_val tangent);

/* For each array of the output, a tree like `x`, whose arrays have the output's axes and then their
 * own. `f` runs once. ct_jacobian takes the mode with fewer directions. */
CT_API ct_fn ct_jacobian(ct_fn f);
CT_API ct_fn ct_jacobian_forward(ct_fn f);
CT_API ct_fn ct_jacobian_reverse(ct_fn f);
CT_API ct_fn ct_hessian(ct_fn f);

/* Maps `f` over an axis of every array of `x`, and of `data`, and stacks its results along axis 0.
 * The body cannot read a mapped array. */
#define CT_UNMAPPED (-32767 - 1)
CT_API ct_fn ct_vmap(ct_fn f, int x_axis, int data_axis);
/* The same with a tree of axes for each argument and for the output. A tree may end early, and an
 * axis is a number, or CT_NONE for none. */
CT_API ct_fn ct_vmap_axes(ct_fn f, ct_val x_axes, ct_val data_axes, ct_val output_axes);

/* Reverse mode keeps only the arguments of `f`, and computes the rest again. */
CT_API ct_fn ct_checkpoint(ct_fn f);

/* `f` with its own derivative in `x`, which then serves both modes. The rule is called with
 * (CT_LIST(x, output, tangent), data) and gives the output's tangent, linear in `tangent`; or with
 * (CT_LIST(x, output, cotangent), data) and gives the cotangent of `x`. */
CT_API ct_fn ct_custom_jvp(ct_fn f, ct_fn rule);
CT_API ct_fn ct_custom_vjp(ct_fn f, ct_fn rule);

/* Runs `f` as generated machine code. Its body is traced once for each structure, shape, dtype and
 * plain integer of the arguments, and cannot read an array that depends on them. Given a pointer
 * or an environment, it is traced on every call, and the code is found by the graph. */
CT_API ct_fn ct_compile(ct_fn f);

/* ---- Control flow ---- */

/* Each body is traced once, and cannot read the arrays that it is given. */

/* Calls step(CT_LIST(carry, item), data), which returns CT_LIST(carry, output), for each item along
 * axis 0 of the tree `items`; with ct_int(n) there, the items are 0, ..., n - 1. Returns the list
 * (last carry, stacked outputs). It takes CT_REVERSE, and CT_LOW_MEMORY, with which reverse mode
 * runs each step once more and keeps about 2 sqrt(n) of them. */
CT_API ct_val ct_scan(ct_fn step, ct_val carry, ct_val items, ct_val data, int flags);
/* Runs only one of two functions, whose results have the same structure, shapes and dtypes. */
CT_API ct_val ct_cond(ct_val condition, ct_fn if_true, ct_fn if_false, ct_val x, ct_val data);
/* while (condition(x, data)) x = body(x, data); and returns x. */
CT_API ct_val ct_while(ct_fn condition, ct_fn body, ct_val x, ct_val data);

/* ---- Settings ---- */

/* Threads for each evaluation, 1 to 1024. The default is COTAN_THREADS, or else OpenMP's. */
CT_API int ct_set_threads(int count);
CT_API int ct_threads(void);

typedef struct {
    size_t live_bytes;          /* in arrays and workspaces now */
    size_t peak_bytes;          /* the most since the start, or since ct_trim */
    size_t cached_bytes;        /* in freed buffers that wait for reuse */
    uint64_t compiler_runs;     /* times the C compiler was started */
    uint64_t compiler_failures; /* functions that run on precompiled kernels for want of code */
    uint64_t cache_hits;        /* functions whose code was found on disk */
} ct_statistics;

CT_API ct_statistics ct_stats(void);
/* Frees the cached buffers and plans. */
CT_API void ct_trim(void);

#ifdef __cplusplus
}
#endif

/* ---- Macros: nothing below adds to the reference ---- */

#define CT_NONE ct_none()
#define CT_SCALAR ct_make_shape(0, NULL)
#define CT_ALL ct_make_axes(-1, NULL, false)
#define CT_KEEP_ALL ct_make_axes(-1, NULL, true)
#define CT_AXES(...) CT_MAKE_AXES_(false, __VA_ARGS__)
#define CT_KEEP(...) CT_MAKE_AXES_(true, __VA_ARGS__)

static inline ct_val ct_same_val_(ct_val v) { return v; }
static inline ct_axes ct_same_axes_(ct_axes axes) { return axes; }
static inline ct_axes ct_one_axis_(int axis) { return ct_make_axes(1, &axis, false); }

#ifdef __cplusplus

extern "C++" {
inline ct_val ct_val_(ct_val v) { return v; }
inline ct_val ct_val_(bool truth) { return ct_from_bool(truth); }
inline ct_val ct_val_(double number) { return ct_from_double(number); }
inline ct_val ct_val_(long double number) { return ct_from_double(static_cast<double>(number)); }
inline ct_val ct_val_(int number) { return ct_from_int(number); }
inline ct_val ct_val_(long number) { return ct_from_int(number); }
inline ct_val ct_val_(long long number) { return ct_from_int(number); }
inline ct_val ct_val_(unsigned number) { return ct_from_uint(number); }
inline ct_val ct_val_(unsigned long number) { return ct_from_uint(number); }
inline ct_val ct_val_(unsigned long long number) { return ct_from_uint(number); }
ct_val ct_val_(const void *) = delete; /* it would pass for a bool; use ct_ptr */
inline ct_axes ct_axes_(ct_axes axes) { return axes; }
inline ct_axes ct_axes_(int axis) { return ct_one_axis_(axis); }
inline ct_fn ct_keep(ct_fn f) { return ct_keep_fn(f); }
inline int ct_drop(ct_fn f) { return ct_drop_fn(f); }
inline const char *ct_error(ct_fn f) { return ct_error_fn(f); }

template <class... T> ct_shape ct_shape_(T... dims) {
    const int64_t all[] = {static_cast<int64_t>(dims)...};
    return ct_make_shape(sizeof...(dims), all);
}
template <class... T> ct_axes ct_make_axes_(bool keep, T... axes) {
    const int all[] = {static_cast<int>(axes)...};
    return ct_make_axes(sizeof...(axes), all, keep);
}
template <class... T> ct_val ct_list_(T... items) {
    const ct_val all[] = {ct_val_(items)...};
    return ct_list(sizeof...(items), all);
}
inline void ct_entries_(ct_entry *) {}
template <class V, class... T> void ct_entries_(ct_entry *to, const char *key, V value, T... rest) {
    to->key = key;
    to->value = ct_val_(value);
    ct_entries_(to + 1, rest...);
}
template <class... T> ct_val ct_dict_(T... pairs) {
    ct_entry all[sizeof...(pairs) / 2];
    ct_entries_(all, pairs...);
    return ct_dict(sizeof...(pairs) / 2, all);
}
}

#define CT_OP_(function) function
#define CT_VAL(v) ct_val_(v)
#define CT_AS_AXES_(axes) ct_axes_(axes)
#define CT_SHAPE(...) ct_shape_(__VA_ARGS__)
#define CT_MAKE_AXES_(...) ct_make_axes_(__VA_ARGS__)
#define CT_LIST(...) ct_list_(__VA_ARGS__)
#define CT_DICT(...) ct_dict_(__VA_ARGS__)

#else

#define CT_PASTE_(a, b) CT_PASTED_(a, b)
#define CT_PASTED_(a, b) a##b

/* clang-format off */
#ifdef __STDC_NO_COMPLEX__
#define CT_COMPLEX_CASES_
#else
static inline ct_val ct_from_c99_(double _Complex z) {
    union { double _Complex whole; double parts[2]; } number = {z};
    return ct_from_complex(number.parts[0], number.parts[1]);
}
#define CT_COMPLEX_CASES_ float _Complex: ct_from_c99_, double _Complex: ct_from_c99_,
#endif
#define CT_TO_VAL_(v) _Generic((v), ct_val: ct_same_val_, bool: ct_from_bool, CT_COMPLEX_CASES_ \
    float: ct_from_double, double: ct_from_double, long double: ct_from_double, \
    unsigned long: ct_from_uint, unsigned long long: ct_from_uint, default: ct_from_int)(v)
#define CT_AS_AXES_(axes) _Generic((axes), ct_axes: ct_same_axes_, default: ct_one_axis_)(axes)
#define ct_keep(v) _Generic((v), ct_fn: ct_keep_fn, default: ct_keep)(v)
#define ct_drop(v) _Generic((v), ct_fn: ct_drop_fn, default: ct_drop)(v)
#define ct_error(v) _Generic((v), ct_fn: ct_error_fn, default: ct_error)(v)

/* _Generic names its operand twice, so the text of nested calls would double at each level. A call
 * of an op therefore starts with four items in parentheses, by which CT_VAL knows to leave it be.
 * (A statement expression would end the life of any compound literal in the operand.) */
#define CT_OP_(function) ((void)0, (void)0, (void)0, function)
#define CT_VAL(v) CT_CHOOSE_(CT_PROBE_ v)(v)
#define CT_PROBE_(...) ~, CT_FIFTH_(__VA_ARGS__, CT_AS_IS_, CT_TO_VAL_, CT_TO_VAL_, CT_TO_VAL_, ~), ~
#define CT_CHOOSE_(...) CT_SECOND_(__VA_ARGS__, CT_TO_VAL_, ~)
#define CT_SECOND_(a, b, ...) b
#define CT_FIFTH_(a, b, c, d, e, ...) e
#define CT_AS_IS_(v) v

#define CT_LENGTH_(type, ...) (int)(sizeof((const type[]){__VA_ARGS__}) / sizeof(type))
#define CT_SHAPE(...) ct_make_shape(CT_LENGTH_(int64_t, __VA_ARGS__), (const int64_t[]){__VA_ARGS__})
#define CT_MAKE_AXES_(keep, ...) \
    ct_make_axes(CT_LENGTH_(int, __VA_ARGS__), (const int[]){__VA_ARGS__}, keep)
#define CT_LIST(...) ct_list(CT_COUNT_(__VA_ARGS__), \
    (const ct_val[]){CT_PASTE_(CT_L, CT_COUNT_(__VA_ARGS__))(__VA_ARGS__)})
#define CT_DICT(...) ct_dict(CT_COUNT_(__VA_ARGS__) / 2, \
    (const ct_entry[]){CT_PASTE_(CT_D, CT_COUNT_(__VA_ARGS__))(__VA_ARGS__)})

#define CT_COUNT_(...) CT_PICK_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, \
    52, 51, 50, 49, 48, 47, 46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, \
    29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, \
    4, 3, 2, 1, 0)
#define CT_PICK_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
    a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, a34, a35, a36, \
    a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50, a51, a52, a53, a54, a55, \
    a56, a57, a58, a59, a60, a61, a62, a63, a64, count, ...) count
#define CT_L1(v) CT_VAL(v)
#define CT_L2(v, ...) CT_VAL(v), CT_L1(__VA_ARGS__)
#define CT_L3(v, ...) CT_VAL(v), CT_L2(__VA_ARGS__)
#define CT_L4(v, ...) CT_VAL(v), CT_L3(__VA_ARGS__)
#define CT_L5(v, ...) CT_VAL(v), CT_L4(__VA_ARGS__)
#define CT_L6(v, ...) CT_VAL(v), CT_L5(__VA_ARGS__)
#define CT_L7(v, ...) CT_VAL(v), CT_L6(__VA_ARGS__)
#define CT_L8(v, ...) CT_VAL(v), CT_L7(__VA_ARGS__)
#define CT_L9(v, ...) CT_VAL(v), CT_L8(__VA_ARGS__)
#define CT_L10(v, ...) CT_VAL(v), CT_L9(__VA_ARGS__)
#define CT_L11(v, ...) CT_VAL(v), CT_L10(__VA_ARGS__)
#define CT_L12(v, ...) CT_VAL(v), CT_L11(__VA_ARGS__)
#define CT_L13(v, ...) CT_VAL(v), CT_L12(__VA_ARGS__)
#define CT_L14(v, ...) CT_VAL(v), CT_L13(__VA_ARGS__)
#define CT_L15(v, ...) CT_VAL(v), CT_L14(__VA_ARGS__)
#define CT_L16(v, ...) CT_VAL(v), CT_L15(__VA_ARGS__)
#define CT_L17(v, ...) CT_VAL(v), CT_L16(__VA_ARGS__)
#define CT_L18(v, ...) CT_VAL(v), CT_L17(__VA_ARGS__)
#define CT_L19(v, ...) CT_VAL(v), CT_L18(__VA_ARGS__)
#define CT_L20(v, ...) CT_VAL(v), CT_L19(__VA_ARGS__)
#define CT_L21(v, ...) CT_VAL(v), CT_L20(__VA_ARGS__)
#define CT_L22(v, ...) CT_VAL(v), CT_L21(__VA_ARGS__)
#define CT_L23(v, ...) CT_VAL(v), CT_L22(__VA_ARGS__)
#define CT_L24(v, ...) CT_VAL(v), CT_L23(__VA_ARGS__)
#define CT_L25(v, ...) CT_VAL(v), CT_L24(__VA_ARGS__)
#define CT_L26(v, ...) CT_VAL(v), CT_L25(__VA_ARGS__)
#define CT_L27(v, ...) CT_VAL(v), CT_L26(__VA_ARGS__)
#define CT_L28(v, ...) CT_VAL(v), CT_L27(__VA_ARGS__)
#define CT_L29(v, ...) CT_VAL(v), CT_L28(__VA_ARGS__)
#define CT_L30(v, ...) CT_VAL(v), CT_L29(__VA_ARGS__)
#define CT_L31(v, ...) CT_VAL(v), CT_L30(__VA_ARGS__)
#define CT_L32(v, ...) CT_VAL(v), CT_L31(__VA_ARGS__)
#define CT_L33(v, ...) CT_VAL(v), CT_L32(__VA_ARGS__)
#define CT_L34(v, ...) CT_VAL(v), CT_L33(__VA_ARGS__)
#define CT_L35(v, ...) CT_VAL(v), CT_L34(__VA_ARGS__)
#define CT_L36(v, ...) CT_VAL(v), CT_L35(__VA_ARGS__)
#define CT_L37(v, ...) CT_VAL(v), CT_L36(__VA_ARGS__)
#define CT_L38(v, ...) CT_VAL(v), CT_L37(__VA_ARGS__)
#define CT_L39(v, ...) CT_VAL(v), CT_L38(__VA_ARGS__)
#define CT_L40(v, ...) CT_VAL(v), CT_L39(__VA_ARGS__)
#define CT_L41(v, ...) CT_VAL(v), CT_L40(__VA_ARGS__)
#define CT_L42(v, ...) CT_VAL(v), CT_L41(__VA_ARGS__)
#define CT_L43(v, ...) CT_VAL(v), CT_L42(__VA_ARGS__)
#define CT_L44(v, ...) CT_VAL(v), CT_L43(__VA_ARGS__)
#define CT_L45(v, ...) CT_VAL(v), CT_L44(__VA_ARGS__)
#define CT_L46(v, ...) CT_VAL(v), CT_L45(__VA_ARGS__)
#define CT_L47(v, ...) CT_VAL(v), CT_L46(__VA_ARGS__)
#define CT_L48(v, ...) CT_VAL(v), CT_L47(__VA_ARGS__)
#define CT_L49(v, ...) CT_VAL(v), CT_L48(__VA_ARGS__)
#define CT_L50(v, ...) CT_VAL(v), CT_L49(__VA_ARGS__)
#define CT_L51(v, ...) CT_VAL(v), CT_L50(__VA_ARGS__)
#define CT_L52(v, ...) CT_VAL(v), CT_L51(__VA_ARGS__)
#define CT_L53(v, ...) CT_VAL(v), CT_L52(__VA_ARGS__)
#define CT_L54(v, ...) CT_VAL(v), CT_L53(__VA_ARGS__)
#define CT_L55(v, ...) CT_VAL(v), CT_L54(__VA_ARGS__)
#define CT_L56(v, ...) CT_VAL(v), CT_L55(__VA_ARGS__)
#define CT_L57(v, ...) CT_VAL(v), CT_L56(__VA_ARGS__)
#define CT_L58(v, ...) CT_VAL(v), CT_L57(__VA_ARGS__)
#define CT_L59(v, ...) CT_VAL(v), CT_L58(__VA_ARGS__)
#define CT_L60(v, ...) CT_VAL(v), CT_L59(__VA_ARGS__)
#define CT_L61(v, ...) CT_VAL(v), CT_L60(__VA_ARGS__)
#define CT_L62(v, ...) CT_VAL(v), CT_L61(__VA_ARGS__)
#define CT_L63(v, ...) CT_VAL(v), CT_L62(__VA_ARGS__)
#define CT_L64(v, ...) CT_VAL(v), CT_L63(__VA_ARGS__)
#define CT_D2(k, v) {k, CT_VAL(v)}
#define CT_D4(k, v, ...) CT_D2(k, v), CT_D2(__VA_ARGS__)
#define CT_D6(k, v, ...) CT_D2(k, v), CT_D4(__VA_ARGS__)
#define CT_D8(k, v, ...) CT_D2(k, v), CT_D6(__VA_ARGS__)
#define CT_D10(k, v, ...) CT_D2(k, v), CT_D8(__VA_ARGS__)
#define CT_D12(k, v, ...) CT_D2(k, v), CT_D10(__VA_ARGS__)
#define CT_D14(k, v, ...) CT_D2(k, v), CT_D12(__VA_ARGS__)
#define CT_D16(k, v, ...) CT_D2(k, v), CT_D14(__VA_ARGS__)
#define CT_D18(k, v, ...) CT_D2(k, v), CT_D16(__VA_ARGS__)
#define CT_D20(k, v, ...) CT_D2(k, v), CT_D18(__VA_ARGS__)
#define CT_D22(k, v, ...) CT_D2(k, v), CT_D20(__VA_ARGS__)
#define CT_D24(k, v, ...) CT_D2(k, v), CT_D22(__VA_ARGS__)
#define CT_D26(k, v, ...) CT_D2(k, v), CT_D24(__VA_ARGS__)
#define CT_D28(k, v, ...) CT_D2(k, v), CT_D26(__VA_ARGS__)
#define CT_D30(k, v, ...) CT_D2(k, v), CT_D28(__VA_ARGS__)
#define CT_D32(k, v, ...) CT_D2(k, v), CT_D30(__VA_ARGS__)
#define CT_D34(k, v, ...) CT_D2(k, v), CT_D32(__VA_ARGS__)
#define CT_D36(k, v, ...) CT_D2(k, v), CT_D34(__VA_ARGS__)
#define CT_D38(k, v, ...) CT_D2(k, v), CT_D36(__VA_ARGS__)
#define CT_D40(k, v, ...) CT_D2(k, v), CT_D38(__VA_ARGS__)
#define CT_D42(k, v, ...) CT_D2(k, v), CT_D40(__VA_ARGS__)
#define CT_D44(k, v, ...) CT_D2(k, v), CT_D42(__VA_ARGS__)
#define CT_D46(k, v, ...) CT_D2(k, v), CT_D44(__VA_ARGS__)
#define CT_D48(k, v, ...) CT_D2(k, v), CT_D46(__VA_ARGS__)
#define CT_D50(k, v, ...) CT_D2(k, v), CT_D48(__VA_ARGS__)
#define CT_D52(k, v, ...) CT_D2(k, v), CT_D50(__VA_ARGS__)
#define CT_D54(k, v, ...) CT_D2(k, v), CT_D52(__VA_ARGS__)
#define CT_D56(k, v, ...) CT_D2(k, v), CT_D54(__VA_ARGS__)
#define CT_D58(k, v, ...) CT_D2(k, v), CT_D56(__VA_ARGS__)
#define CT_D60(k, v, ...) CT_D2(k, v), CT_D58(__VA_ARGS__)
#define CT_D62(k, v, ...) CT_D2(k, v), CT_D60(__VA_ARGS__)
#define CT_D64(k, v, ...) CT_D2(k, v), CT_D62(__VA_ARGS__)
/* clang-format on */

#endif

/* Define CT_PLAIN_CALLS to call the functions above without converting numbers. */
#ifndef CT_PLAIN_CALLS
#define ct_add(a, b) CT_OP_(ct_add)(CT_VAL(a), CT_VAL(b))
#define ct_sub(a, b) CT_OP_(ct_sub)(CT_VAL(a), CT_VAL(b))
#define ct_mul(a, b) CT_OP_(ct_mul)(CT_VAL(a), CT_VAL(b))
#define ct_div(a, b) CT_OP_(ct_div)(CT_VAL(a), CT_VAL(b))
#define ct_pow(a, b) CT_OP_(ct_pow)(CT_VAL(a), CT_VAL(b))
#define ct_neg(v) CT_OP_(ct_neg)(CT_VAL(v))
#define ct_abs(v) CT_OP_(ct_abs)(CT_VAL(v))
#define ct_sign(v) CT_OP_(ct_sign)(CT_VAL(v))
#define ct_square(v) CT_OP_(ct_square)(CT_VAL(v))
#define ct_reciprocal(v) CT_OP_(ct_reciprocal)(CT_VAL(v))
#define ct_floor_divide(a, b) CT_OP_(ct_floor_divide)(CT_VAL(a), CT_VAL(b))
#define ct_remainder(a, b) CT_OP_(ct_remainder)(CT_VAL(a), CT_VAL(b))
#define ct_fmod(a, b) CT_OP_(ct_fmod)(CT_VAL(a), CT_VAL(b))
#define ct_maximum(a, b) CT_OP_(ct_maximum)(CT_VAL(a), CT_VAL(b))
#define ct_minimum(a, b) CT_OP_(ct_minimum)(CT_VAL(a), CT_VAL(b))
#define ct_fmax(a, b) CT_OP_(ct_fmax)(CT_VAL(a), CT_VAL(b))
#define ct_fmin(a, b) CT_OP_(ct_fmin)(CT_VAL(a), CT_VAL(b))
#define ct_floor(v) CT_OP_(ct_floor)(CT_VAL(v))
#define ct_ceil(v) CT_OP_(ct_ceil)(CT_VAL(v))
#define ct_trunc(v) CT_OP_(ct_trunc)(CT_VAL(v))
#define ct_rint(v) CT_OP_(ct_rint)(CT_VAL(v))
#define ct_round(v) CT_OP_(ct_round)(CT_VAL(v))
#define ct_sqrt(v) CT_OP_(ct_sqrt)(CT_VAL(v))
#define ct_rsqrt(v) CT_OP_(ct_rsqrt)(CT_VAL(v))
#define ct_cbrt(v) CT_OP_(ct_cbrt)(CT_VAL(v))
#define ct_exp(v) CT_OP_(ct_exp)(CT_VAL(v))
#define ct_exp2(v) CT_OP_(ct_exp2)(CT_VAL(v))
#define ct_expm1(v) CT_OP_(ct_expm1)(CT_VAL(v))
#define ct_log(v) CT_OP_(ct_log)(CT_VAL(v))
#define ct_log2(v) CT_OP_(ct_log2)(CT_VAL(v))
#define ct_log10(v) CT_OP_(ct_log10)(CT_VAL(v))
#define ct_log1p(v) CT_OP_(ct_log1p)(CT_VAL(v))
#define ct_sin(v) CT_OP_(ct_sin)(CT_VAL(v))
#define ct_cos(v) CT_OP_(ct_cos)(CT_VAL(v))
#define ct_tan(v) CT_OP_(ct_tan)(CT_VAL(v))
#define ct_arcsin(v) CT_OP_(ct_arcsin)(CT_VAL(v))
#define ct_arccos(v) CT_OP_(ct_arccos)(CT_VAL(v))
#define ct_arctan(v) CT_OP_(ct_arctan)(CT_VAL(v))
#define ct_sinh(v) CT_OP_(ct_sinh)(CT_VAL(v))
#define ct_cosh(v) CT_OP_(ct_cosh)(CT_VAL(v))
#define ct_tanh(v) CT_OP_(ct_tanh)(CT_VAL(v))
#define ct_arcsinh(v) CT_OP_(ct_arcsinh)(CT_VAL(v))
#define ct_arccosh(v) CT_OP_(ct_arccosh)(CT_VAL(v))
#define ct_arctanh(v) CT_OP_(ct_arctanh)(CT_VAL(v))
#define ct_erf(v) CT_OP_(ct_erf)(CT_VAL(v))
#define ct_erfc(v) CT_OP_(ct_erfc)(CT_VAL(v))
#define ct_arctan2(a, b) CT_OP_(ct_arctan2)(CT_VAL(a), CT_VAL(b))
#define ct_hypot(a, b) CT_OP_(ct_hypot)(CT_VAL(a), CT_VAL(b))
#define ct_copysign(a, b) CT_OP_(ct_copysign)(CT_VAL(a), CT_VAL(b))
#define ct_logaddexp(a, b) CT_OP_(ct_logaddexp)(CT_VAL(a), CT_VAL(b))
#define ct_sigmoid(v) CT_OP_(ct_sigmoid)(CT_VAL(v))
#define ct_softplus(v) CT_OP_(ct_softplus)(CT_VAL(v))
#define ct_relu(v) CT_OP_(ct_relu)(CT_VAL(v))
#define ct_silu(v) CT_OP_(ct_silu)(CT_VAL(v))
#define ct_gelu(v) CT_OP_(ct_gelu)(CT_VAL(v))
#define ct_gelu_exact(v) CT_OP_(ct_gelu_exact)(CT_VAL(v))
#define ct_equal(a, b) CT_OP_(ct_equal)(CT_VAL(a), CT_VAL(b))
#define ct_not_equal(a, b) CT_OP_(ct_not_equal)(CT_VAL(a), CT_VAL(b))
#define ct_less(a, b) CT_OP_(ct_less)(CT_VAL(a), CT_VAL(b))
#define ct_less_equal(a, b) CT_OP_(ct_less_equal)(CT_VAL(a), CT_VAL(b))
#define ct_greater(a, b) CT_OP_(ct_greater)(CT_VAL(a), CT_VAL(b))
#define ct_greater_equal(a, b) CT_OP_(ct_greater_equal)(CT_VAL(a), CT_VAL(b))
#define ct_logical_and(a, b) CT_OP_(ct_logical_and)(CT_VAL(a), CT_VAL(b))
#define ct_logical_or(a, b) CT_OP_(ct_logical_or)(CT_VAL(a), CT_VAL(b))
#define ct_logical_xor(a, b) CT_OP_(ct_logical_xor)(CT_VAL(a), CT_VAL(b))
#define ct_logical_not(v) CT_OP_(ct_logical_not)(CT_VAL(v))
#define ct_isnan(v) CT_OP_(ct_isnan)(CT_VAL(v))
#define ct_isinf(v) CT_OP_(ct_isinf)(CT_VAL(v))
#define ct_isfinite(v) CT_OP_(ct_isfinite)(CT_VAL(v))
#define ct_bitwise_and(a, b) CT_OP_(ct_bitwise_and)(CT_VAL(a), CT_VAL(b))
#define ct_bitwise_or(a, b) CT_OP_(ct_bitwise_or)(CT_VAL(a), CT_VAL(b))
#define ct_bitwise_xor(a, b) CT_OP_(ct_bitwise_xor)(CT_VAL(a), CT_VAL(b))
#define ct_left_shift(a, b) CT_OP_(ct_left_shift)(CT_VAL(a), CT_VAL(b))
#define ct_right_shift(a, b) CT_OP_(ct_right_shift)(CT_VAL(a), CT_VAL(b))
#define ct_bitwise_not(v) CT_OP_(ct_bitwise_not)(CT_VAL(v))
#define ct_erfinv(v) CT_OP_(ct_erfinv)(CT_VAL(v))
#define ct_lgamma(v) CT_OP_(ct_lgamma)(CT_VAL(v))
#define ct_tgamma(v) CT_OP_(ct_tgamma)(CT_VAL(v))
#define ct_digamma(v) CT_OP_(ct_digamma)(CT_VAL(v))
#define ct_j0(v) CT_OP_(ct_j0)(CT_VAL(v))
#define ct_j1(v) CT_OP_(ct_j1)(CT_VAL(v))
#define ct_y0(v) CT_OP_(ct_y0)(CT_VAL(v))
#define ct_y1(v) CT_OP_(ct_y1)(CT_VAL(v))
#define ct_real(v) CT_OP_(ct_real)(CT_VAL(v))
#define ct_imag(v) CT_OP_(ct_imag)(CT_VAL(v))
#define ct_conjugate(v) CT_OP_(ct_conjugate)(CT_VAL(v))
#define ct_angle(v) CT_OP_(ct_angle)(CT_VAL(v))
#define ct_complex(a, b) CT_OP_(ct_complex)(CT_VAL(a), CT_VAL(b))
#define ct_prod(v, axes) CT_OP_(ct_prod)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_norm(v, axes) CT_OP_(ct_norm)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_pad(v, before, after, value) CT_OP_(ct_pad)(v, before, after, CT_VAL(value))
#define ct_scatter(v, value, where) CT_OP_(ct_scatter)(v, CT_VAL(value), where)
#define ct_scatter_add(v, value, where) CT_OP_(ct_scatter_add)(v, CT_VAL(value), where)
#define ct_set_slice_at(v, value, where) CT_OP_(ct_set_slice_at)(v, CT_VAL(value), where)
#define ct_rms_norm(v, scale, epsilon) CT_OP_(ct_rms_norm)(v, CT_VAL(scale), epsilon)
#define ct_addmm(c, a, b, alpha, beta) CT_OP_(ct_addmm)(CT_VAL(c), a, b, alpha, beta)
#define ct_where(c, a, b) CT_OP_(ct_where)(CT_VAL(c), CT_VAL(a), CT_VAL(b))
#define ct_clip(v, low, high) CT_OP_(ct_clip)(CT_VAL(v), CT_VAL(low), CT_VAL(high))
#define ct_cast(v, to) CT_OP_(ct_cast)(CT_VAL(v), to)
#define ct_reshape(v, to) CT_OP_(ct_reshape)(CT_VAL(v), to)
#define ct_broadcast_to(v, to) CT_OP_(ct_broadcast_to)(CT_VAL(v), to)
#define ct_stop_gradient(v) CT_OP_(ct_stop_gradient)(CT_VAL(v))
#define ct_item(v) ct_item(CT_VAL(v))
#define ct_eval(v) CT_OP_(ct_eval)(CT_VAL(v))
#define ct_print(v) ct_print(CT_VAL(v))
#define ct_format(v) ct_format(CT_VAL(v))
#define ct_expand_dims(v, axes) CT_OP_(ct_expand_dims)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_squeeze(v, axes) CT_OP_(ct_squeeze)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_flip(v, axes) CT_OP_(ct_flip)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_sum(v, axes) CT_OP_(ct_sum)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_mean(v, axes) CT_OP_(ct_mean)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_var(v, axes) CT_OP_(ct_var)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_max(v, axes) CT_OP_(ct_max)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_min(v, axes) CT_OP_(ct_min)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_argmax(v, axes) CT_OP_(ct_argmax)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_argmin(v, axes) CT_OP_(ct_argmin)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_any(v, axes) CT_OP_(ct_any)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_all(v, axes) CT_OP_(ct_all)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_logsumexp(v, axes) CT_OP_(ct_logsumexp)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_softmax(v, axes) CT_OP_(ct_softmax)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_log_softmax(v, axes) CT_OP_(ct_log_softmax)(CT_VAL(v), CT_AS_AXES_(axes))
#define ct_set(v, value, ...) CT_OP_(ct_set)(v, CT_VAL(value), __VA_ARGS__)
#define ct_set_text(v, value, index) CT_OP_(ct_set_text)(v, CT_VAL(value), index)
#define ct_take(v, indices, axis) CT_OP_(ct_take)(v, CT_VAL(indices), axis)
#define ct_one_hot(labels, classes, dtype) CT_OP_(ct_one_hot)(CT_VAL(labels), classes, dtype)
#define ct_layer_norm(v, scale, bias, epsilon) \
    CT_OP_(ct_layer_norm)(v, CT_VAL(scale), CT_VAL(bias), epsilon)
#define ct_random_fold(key, integer) CT_OP_(ct_random_fold)(key, CT_VAL(integer))
#define ct_random_bernoulli(key, p, shape) CT_OP_(ct_random_bernoulli)(key, CT_VAL(p), shape)
#define ct_pullback(f, x, data, output) ct_pullback(f, CT_VAL(x), CT_VAL(data), output)
#define ct_hvp(f, x, data, t) CT_OP_(ct_hvp)(f, CT_VAL(x), CT_VAL(data), CT_VAL(t))
#define ct_vmap_axes(f, x, data, output) \
    CT_OP_(ct_vmap_axes)(f, CT_VAL(x), CT_VAL(data), CT_VAL(output))
#define ct_map(f, tree, data) CT_OP_(ct_map)(f, tree, CT_VAL(data))
#define ct_scan(step, carry, items, data, flags) \
    CT_OP_(ct_scan)(step, CT_VAL(carry), items, CT_VAL(data), flags)
#define ct_cond(c, if_true, if_false, x, data) \
    CT_OP_(ct_cond)(CT_VAL(c), if_true, if_false, CT_VAL(x), CT_VAL(data))
#define ct_while(condition, body, x, data) \
    CT_OP_(ct_while)(condition, body, CT_VAL(x), CT_VAL(data))
#define ct_call(f, x, data) CT_OP_(ct_call)(f, CT_VAL(x), CT_VAL(data))
#define ct_jvp(f, x, data, t) CT_OP_(ct_jvp)(f, CT_VAL(x), CT_VAL(data), CT_VAL(t))
#define ct_vjp(f, x, data, c) CT_OP_(ct_vjp)(f, CT_VAL(x), CT_VAL(data), CT_VAL(c))
#define ct_zeros_like(v) CT_OP_(ct_zeros_like)(CT_VAL(v))
#define ct_ones_like(v) CT_OP_(ct_ones_like)(CT_VAL(v))
#define ct_sweep(scope, v) CT_OP_(ct_sweep)(scope, CT_VAL(v))
#define ct_read(v, out, count, dtype) ct_read(CT_VAL(v), out, count, dtype)
#endif

/* NumPy's other names. */
#define ct_conj ct_conjugate
#define ct_asin ct_arcsin
#define ct_acos ct_arccos
#define ct_atan ct_arctan
#define ct_atan2 ct_arctan2
#define ct_asinh ct_arcsinh
#define ct_acosh ct_arccosh
#define ct_atanh ct_arctanh

#endif
