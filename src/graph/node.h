/* The lazy graph. A node is an immutable array: a primitive applied to other nodes, or elements in
 * memory. Only its own thread may touch a node that is not yet evaluated. */
#ifndef COTAN_GRAPH_NODE_H
#define COTAN_GRAPH_NODE_H

#include "base/buffer.h"
#include "base/dtype.h"
#include "base/key.h"
#include "base/layout.h"

typedef struct Node Node;
typedef VECTOR(Node *) NodeList;

/* What the planner makes of a primitive. */
typedef enum {
    FORM_LEAF,
    FORM_EMPTY,    /* memory with no defined contents */
    FORM_IDENTITY, /* its first input; or with several results, its first few */
    FORM_VIEW,
    FORM_MAP,
    FORM_REDUCE,
    FORM_UPDATE,
    FORM_PRODUCT,
    FORM_CALL,  /* runs by its own function, on row-major inputs */
    FORM_RESULT /* one result of a call that has several */
} Form;

typedef struct {
    /* A rule may replace it with an equal node that serves the tangent better. */
    Node *node;
    Node *const *tangents; /* NULL stands for zero, here and as a rule's result */
    bool for_transpose;    /* the tangent will only be transposed, never evaluated */
} Jvp;

/* The batch is axis 0 of each batched input, and of the result. */
typedef struct {
    const Node *node;
    Node *const *inputs;
    const bool *batched;
    int64_t size;
} Batch;

typedef struct {
    const Node *node; /* only for its shapes and parameters */
    char *const *inputs;
    char *const *results; /* NULL where one of several is not wanted */
    const Object *prepared;
    char *scratch;
} Call;

typedef struct {
    const bool *wanted;
    bool native;
    size_t scratch_bytes; /* set by the primitive */
} Preparation;

typedef struct {
    const char *name;
    Form form;
    /* Absent if the derivative is zero. */
    Node *(*jvp)(Jvp *jvp);
    /* For linear primitives. Adds to `*sums[i]`, for each input i that is linear (else NULL). */
    void (*transpose)(const Node *node, Node *cotangent, Node **const *sums);
    Node *(*batch)(const Batch *batch);
    /* For FORM_CALL. If `in_place`, the result starts as a copy of the first input. */
    void (*run)(const Call *call);
    Object *(*prepare)(const Node *node, Preparation *preparation);
    bool in_place;
} Primitive;

struct Node {
    Object object;
    const Primitive *primitive;
    Shape shape;
    int64_t size;
    ct_dtype dtype;
    int input_count, parameter_count;
    int result_count; /* 0 for an array; otherwise `result` picks one */
    Node **inputs;
    int64_t *parameters;
    struct Payload *payload;

    /* Once evaluated. A constant has no buffer: its element is its parameter. */
    char *data;
    int64_t *strides;
    Buffer *buffer;

    uint64_t serial; /* later than its inputs' */
    uint64_t trace;  /* the serial of the latest trace that it may depend on */
    int walk_index;
    bool symbolic;        /* it depends on a placeholder, and so has no value */
    bool computed_before; /* as an intermediate, and then forgotten */
};

/* Whatever else a node needs, such as a subgraph. Equal digests mean equal payloads. */
typedef struct Payload {
    Object object;
    Digest digest;
} Payload;

extern const Class node_class;
extern const Primitive data_primitive, constant_primitive, placeholder_primitive;

typedef struct {
    const Primitive *primitive;
    ct_dtype dtype;
    Shape shape;
    int input_count;
    Node *const *inputs;
    int parameter_count;
    const int64_t *parameters;
    int result_count;
    Payload *payload;
} NodeSpec;

#define INPUTS(...) \
    .input_count = (int)(sizeof((Node *[]){__VA_ARGS__}) / sizeof(Node *)), .inputs = (Node *[]) { \
        __VA_ARGS__ \
    }
#define PARAMETERS(...) \
    .parameter_count = (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), \
    .parameters = (int64_t[]) { \
        __VA_ARGS__ \
    }

/* Like every function that gives a node, this leaves it held by the current guard. */
Node *node_new(const NodeSpec *spec);
NodeSpec node_spec(const Node *node);
/* The same op on other inputs of the same shapes. */
Node *node_rebuilt(const Node *node, Node *const *inputs);

/* An array whose elements are yet to be given, by node_settle. */
Node *node_unsettled(ct_dtype dtype, Shape shape);
/* A row-major array, for the caller to fill. */
Node *node_allocate(ct_dtype dtype, Shape shape);
/* Gives a node its elements. It forgets how it was made, unless a running transform needs that. */
void node_settle(Node *node, Buffer *buffer, char *data, const int64_t *strides);
void node_forget_history(Node *node);

static inline Layout node_layout(const Node *node) {
    return layout_of(node->shape, 0, node->strides);
}
static inline int64_t node_dim(const Node *node, int axis) {
    return node->shape.dims[axis < 0 ? axis + node->shape.rank : axis];
}
/* Such as "f32[2, 3]". */
const char *node_text(const Node *node);

/* Integers carry f64 tangents, so that a derivative survives a cast there and back. */
static inline ct_dtype tangent_dtype(ct_dtype dtype) {
    return dtype_is(dtype, KIND_REAL) ? dtype : CT_F64;
}

/* For a transpose rule that meets something which has none. */
_Noreturn void fail_not_linear(const char *what);

/* A running transform. Its inputs carry its serial, and pass it on to all that they reach. */
typedef struct Trace {
    Object object;
    struct Trace *outer;
    uint64_t serial;
    bool running;
    bool repeats; /* its graph will run many times, so what does not change belongs outside it */
    bool misread; /* someone asked for the value of one of its placeholders */
} Trace;

#define CHOOSE_WITHOUT_READING \
    "choose with ct_where or ct_cond instead, or pass the number as a plain ct_int"

/* It ends when the current guard closes, if not before. */
Trace *trace_begin(void);
void trace_end(Trace *trace);
Trace *innermost_trace(void);
/* Whether the node may depend on an input of a running transform. */
bool node_is_traced(const Node *node);
/* Fails if anyone has asked for the value of one of its placeholders. */
void require_unread(const Trace *trace);
/* An input with no value. */
Node *placeholder(const Trace *trace, ct_dtype dtype, Shape shape);

#endif
