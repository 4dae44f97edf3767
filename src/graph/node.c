#include "graph/node.h"

#include "base/text.h"

const Primitive data_primitive = {.name = "data", .form = FORM_LEAF};
const Primitive constant_primitive = {.name = "constant", .form = FORM_LEAF};
const Primitive placeholder_primitive = {.name = "placeholder", .form = FORM_LEAF};

static THREAD_LOCAL struct {
    uint64_t serial;
    Trace *innermost, *outermost;
} thread;

static void release_history(Node *node) {
    for (int i = 0; i < node->input_count; i++)
        release(node->inputs[i]);
    release(node->payload);
}

static void finish_node(Object *object) {
    release_history((Node *)object);
    release(((Node *)object)->buffer);
}

const Class node_class = {finish_node};

Node *node_new(const NodeSpec *spec) {
    int64_t size = shape_checked_size(spec->shape);
    int rank = spec->shape.rank;
    size_t words = 2 * (size_t)rank + (size_t)spec->parameter_count + (size_t)spec->input_count;
    Node *node = object_new(&node_class, sizeof(Node) + words * sizeof(int64_t));
    int64_t *dims = (int64_t *)(node + 1);
    node->primitive = spec->primitive;
    node->shape = (Shape){rank, dims};
    node->size = size;
    node->dtype = spec->dtype;
    node->strides = dims + rank;
    node->parameters = node->strides + rank;
    node->parameter_count = spec->parameter_count;
    node->inputs = (Node **)(node->parameters + spec->parameter_count);
    node->input_count = spec->input_count;
    node->result_count = spec->result_count;
    node->payload = retain(spec->payload);
    node->serial = ++thread.serial;
    for (int axis = 0; axis < rank; axis++)
        dims[axis] = spec->shape.dims[axis];
    for (int i = 0; i < spec->parameter_count; i++)
        node->parameters[i] = spec->parameters[i];
    for (int i = 0; i < spec->input_count; i++) {
        node->inputs[i] = retain(spec->inputs[i]);
        node->trace = MAX(node->trace, spec->inputs[i]->trace);
        node->symbolic |= spec->inputs[i]->symbolic;
    }
    if (spec->primitive == &constant_primitive)
        node->data = (char *)node->parameters;
    return node;
}

NodeSpec node_spec(const Node *node) {
    return (NodeSpec){node->primitive,   node->dtype,        node->shape,
                      node->input_count, node->inputs,       node->parameter_count,
                      node->parameters,  node->result_count, node->payload};
}

Node *node_rebuilt(const Node *node, Node *const *inputs) {
    NodeSpec spec = node_spec(node);
    spec.inputs = inputs;
    return node_new(&spec);
}

Node *node_unsettled(ct_dtype dtype, Shape shape) {
    return node_new(&(NodeSpec){.primitive = &data_primitive, .dtype = dtype, .shape = shape});
}

Node *node_allocate(ct_dtype dtype, Shape shape) {
    Node *node = node_unsettled(dtype, shape);
    node->buffer = retain(buffer_new((size_t)(node->size * dtype_bytes(dtype))));
    node->data = node->buffer->data;
    row_major_strides(shape, node->strides);
    return node;
}

/* Writes nothing to a node without history, which other threads may be reading. */
void node_forget_history(Node *node) {
    if (node->primitive->form == FORM_LEAF)
        return;
    release_history(node);
    node->primitive = &data_primitive;
    node->input_count = node->parameter_count = 0;
    node->payload = NULL;
    node->trace = 0;
}

void node_settle(Node *node, Buffer *buffer, char *data, const int64_t *strides) {
    node->buffer = retain(buffer);
    node->data = data;
    for (int axis = 0; axis < node->shape.rank; axis++)
        node->strides[axis] = strides[axis];
    if (!node_is_traced(node))
        node_forget_history(node);
}

const char *node_text(const Node *node) {
    return format_text("%s%s", dtype_name(node->dtype), shape_text(node->shape));
}

void fail_not_linear(const char *what) {
    fail("a derivative goes through %s, which is not linear; make the custom rule linear in the "
         "derivative that it is given",
         what);
}

void trace_end(Trace *trace) {
    if (!trace->running)
        return;
    trace->running = false;
    thread.innermost = trace->outer;
    if (!trace->outer)
        thread.outermost = NULL;
}

static void finish_trace(Object *object) { trace_end((Trace *)object); }

static const Class trace_class = {finish_trace};

Trace *trace_begin(void) {
    Trace *trace = object_new(&trace_class, sizeof(Trace));
    trace->outer = thread.innermost;
    trace->serial = ++thread.serial;
    trace->running = true;
    thread.innermost = trace;
    if (!trace->outer)
        thread.outermost = trace;
    return trace;
}

Trace *innermost_trace(void) { return thread.innermost; }

bool node_is_traced(const Node *node) {
    return thread.outermost && node->trace >= thread.outermost->serial;
}

void require_unread(const Trace *trace) {
    if (trace->misread)
        fail("the function read an array that has no value while it is "
             "traced; " CHOOSE_WITHOUT_READING);
}

Node *placeholder(const Trace *trace, ct_dtype dtype, Shape shape) {
    Node *node =
        node_new(&(NodeSpec){.primitive = &placeholder_primitive, .dtype = dtype, .shape = shape});
    node->trace = trace ? trace->serial : 0;
    node->symbolic = true;
    return node;
}
