#include "plan/tasks.h"

#include "graph/primitives.h"

#include <limits.h>
#include <stdlib.h>

enum { LONGEST_SHORT_AXIS = 4 };

typedef struct {
    const PlanRequest *request;
    const Walk *walk;
    Tasks tasks;
    Access *places; /* by node: where its elements are, with strides over its own shape */
    bool *copy_early;
    int *next_hoisted; /* from an in-place node, a list of the later views to copy before it */
    Table known;
    Key key;
} Translator;

typedef struct {
    int task;
    Layout layout;
} Source;

static Task *task_at(const Translator *translator, int index) {
    return &translator->tasks.all.items[index];
}

static const int64_t *saved_strides(const Layout *layout) {
    return SCRATCH_COPY(int64_t, layout->strides, layout->rank);
}

static Access row_major_place(int task, Shape shape) {
    int64_t *strides = SCRATCH(int64_t, shape.rank);
    row_major_strides(shape, strides);
    return (Access){task, 0, strides};
}

static Source source_of(Access place, Shape shape) {
    return (Source){place.task, layout_of(shape, place.offset, place.strides)};
}

static Source input_source(const Translator *translator, int node, int input) {
    int index = walk_inputs(translator->walk, node)[input];
    return source_of(translator->places[index], translator->walk->nodes[index]->shape);
}

static int add_task(Translator *translator, Task task) {
    task.storage = translator->tasks.all.count;
    PUSH(translator->tasks.all, task);
    return task.storage;
}

/* A task equal to an earlier one is that one. */
static int add_shared_task(Translator *translator, Task task) {
    Key *key = &translator->key;
    key->count = 0;
    key_add(key, (int64_t)task.kind << 32 | task.op << 8 | task.dtype);
    key_add_words(key, task.domain.dims, task.domain.rank);
    for (int i = 0; i < task.operand_count; i++) {
        key_add(key, task.operands[i].task);
        key_add(key, task.operands[i].offset);
        key_add_words(key, task.operands[i].strides, task.domain.rank);
    }
    if (task.target.strides)
        key_add_words(key, task.target.strides, task.domain.rank);
    if (task.node) {
        key_add(key, (intptr_t)task.node->primitive);
        key_add_words(key, task.node->parameters, task.node->parameter_count);
        key_add_words(key, task.node->shape.dims, task.node->shape.rank);
        for (int i = 0; i < task.operand_count; i++)
            key_add_words(key, task.node->inputs[i]->shape.dims, task.node->inputs[i]->shape.rank);
    }
    int index = table_intern(&translator->known, key_digest(key), translator->tasks.all.count);
    return index == translator->tasks.all.count ? add_task(translator, task) : index;
}

typedef struct {
    int count, axes[MAX_AXES];
} AxisOrder;

static bool lies_outside(int axis, int other, const Source *sources, int count) {
    int votes = 0;
    for (int i = 0; i < count; i++) {
        int64_t a = llabs(sources[i].layout.strides[axis]),
                b = llabs(sources[i].layout.strides[other]);
        votes += a && b ? (a > b) - (a < b) : 0;
    }
    return votes > 0;
}

/* The axes longer than 1, in the order in which most of the sources lie in memory. */
static AxisOrder order_axes(Shape shape, const Source *sources, int count) {
    AxisOrder order = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] == 1)
            continue;
        int place = order.count++;
        for (; place > 0 && lies_outside(axis, order.axes[place - 1], sources, count); place--)
            order.axes[place] = order.axes[place - 1];
        order.axes[place] = axis;
    }
    return order;
}

/* An array that is first made by broadcasting may lie in any order. A last axis such as x, y, z is
 * too short for vectors, so it trades places with the one before, and what follows does the same.
 */
static void move_short_axis_outward(AxisOrder *order, Shape shape, const Source *sources,
                                    int count) {
    if (order->count < 3)
        return;
    int *last = &order->axes[order->count - 1], inner = last[0], outer = last[-1];
    if (shape.dims[inner] > LONGEST_SHORT_AXIS || shape.dims[outer] < 4 * LONGEST_SHORT_AXIS)
        return;
    for (int i = 0; i < count; i++) {
        bool is_whole = true;
        for (int k = 0; k < order->count; k++)
            is_whole &= sources[i].layout.strides[order->axes[k]] != 0;
        if (is_whole)
            return;
    }
    last[0] = outer, last[-1] = inner;
}

static const int64_t *in_order(const AxisOrder *order, const int64_t *by_axis) {
    int64_t *ordered = SCRATCH(int64_t, order->count);
    for (int i = 0; i < order->count; i++)
        ordered[i] = by_axis[order->axes[i]];
    return ordered;
}

static Task loop_task(TaskKind kind, ScalarOp op, ct_dtype dtype, const AxisOrder *order,
                      const Source *sources, int count) {
    Task task = {.kind = kind, .op = op, .dtype = dtype, .operand_count = count};
    task.domain = (Shape){order->count, in_order(order, sources[count - 1].layout.dims)};
    task.size = shape_size(task.domain);
    task.operands = SCRATCH(Access, count);
    for (int i = 0; i < count; i++)
        task.operands[i] = (Access){sources[i].task, sources[i].layout.offset,
                                    in_order(order, sources[i].layout.strides)};
    return task;
}

/* The strides, by axis, of a result that is packed in this order. */
static const int64_t *packed_strides(const AxisOrder *order, Shape shape) {
    int64_t *strides = SCRATCH(int64_t, shape.rank), stride = 1;
    for (int i = order->count - 1; i >= 0; i--) {
        int axis = order->axes[i];
        strides[axis] = shape.dims[axis] == 1 ? 0 : stride;
        stride *= shape.dims[axis];
    }
    return strides;
}

static Access row_major_copy(Translator *translator, const Source *source) {
    Shape shape = layout_shape(&source->layout);
    AxisOrder order = order_axes(shape, NULL, 0);
    ct_dtype dtype = task_at(translator, source->task)->dtype;
    Task copy = loop_task(TASK_MAP, OP_CAST, dtype, &order, source, 1);
    if (copy.size == 0)
        copy = (Task){.kind = TASK_EMPTY, .dtype = dtype};
    return row_major_place(add_task(translator, copy), shape);
}

static Access row_major_input(Translator *translator, int node, int input) {
    Source source = input_source(translator, node, input);
    Access *place = &translator->places[walk_inputs(translator->walk, node)[input]];
    if (!is_row_major(layout_shape(&source.layout), source.layout.strides))
        *place = row_major_copy(translator, &source);
    return *place;
}

static Access translate_view(Translator *translator, int index) {
    Layout picked = view_layout(translator->walk->nodes[index]);
    Source source = input_source(translator, index, 0);
    if (!layout_compose(&picked, &source.layout, &source.layout)) {
        source.task = row_major_input(translator, index, 0).task;
        source.layout = picked;
    }
    if (translator->copy_early[index])
        return row_major_copy(translator, &source);
    return (Access){source.task, source.layout.offset, saved_strides(&source.layout)};
}

static Access translate_map(Translator *translator, int index) {
    const Node *node = translator->walk->nodes[index];
    Source sources[MOST_OPERANDS];
    for (int i = 0; i < node->input_count; i++) {
        sources[i] = input_source(translator, index, i);
        sources[i].layout = layout_broadcast(&sources[i].layout, node->shape);
    }
    AxisOrder order = order_axes(node->shape, sources, node->input_count);
    move_short_axis_outward(&order, node->shape, sources, node->input_count);
    Task task = loop_task(TASK_MAP, (ScalarOp)node->parameters[0], node->dtype, &order, sources,
                          node->input_count);
    return (Access){add_shared_task(translator, task), 0, packed_strides(&order, node->shape)};
}

static Access translate_reduce(Translator *translator, int index) {
    const Node *node = translator->walk->nodes[index];
    Source source = input_source(translator, index, 0);
    AxisOrder order = order_axes(layout_shape(&source.layout), &source, 1);
    Task task =
        loop_task(TASK_REDUCE, (ScalarOp)node->parameters[0], node->dtype, &order, &source, 1);
    const int64_t *strides = packed_strides(&order, node->shape);
    task.size = node->size;
    task.target.strides = in_order(&order, strides);
    return (Access){add_shared_task(translator, task), 0, strides};
}

/* tasks_simplify drops this copy where the original is not needed again. */
static int copy_to_overwrite(Translator *translator, int index) {
    Source base = input_source(translator, index, 0);
    return row_major_copy(translator, &base).task;
}

static Access translate_update(Translator *translator, int index) {
    const Node *node = translator->walk->nodes[index];
    Source sources[] = {{copy_to_overwrite(translator, index), update_window(node)},
                        input_source(translator, index, 1)};
    AxisOrder order = order_axes(layout_shape(&sources[0].layout), sources, 2);
    Task task = loop_task(TASK_UPDATE, node->parameters[0] == UPDATE_ADD ? OP_ADD : OP_CAST,
                          node->dtype, &order, sources, 2);
    task.target = task.operands[0];
    task.size = node->size;
    task.in_place = true;
    return row_major_place(add_task(translator, task), node->shape);
}

/* Puts a new axis among the last two, along which the matrix does not move. */
static Layout over_product(const Layout *matrix, const Node *node, int rows_at, int columns_at) {
    int batch = matrix->rank - 2;
    Layout layout = layout_of(node->shape, matrix->offset, matrix->strides);
    layout_append(&layout, node_dim(node->inputs[0], -1), 0);
    layout.strides[batch] = layout.strides[batch + 1] = 0;
    layout.strides[batch + rows_at] = matrix->strides[batch];
    layout.strides[batch + columns_at] = matrix->strides[batch + 1];
    return layout;
}

static Access translate_product(Translator *translator, int index) {
    const Node *node = translator->walk->nodes[index];
    Source sources[] = {input_source(translator, index, 0), input_source(translator, index, 1)};
    sources[0].layout = over_product(&sources[0].layout, node, 0, 2);
    sources[1].layout = over_product(&sources[1].layout, node, 2, 1);
    Layout result = layout_row_major(node->shape);
    result = over_product(&result, node, 0, 1);
    AxisOrder order = order_axes(shape_part(node->shape, 0, node->shape.rank - 2), NULL, 0);
    for (int axis = result.rank - 3; axis < result.rank; axis++)
        order.axes[order.count++] = axis;
    Task task = loop_task(TASK_PRODUCT, OP_ADD, node->dtype, &order, sources, 2);
    task.size = node->size;
    task.target.strides = in_order(&order, result.strides);
    return row_major_place(add_shared_task(translator, task), node->shape);
}

static Access translate_call(Translator *translator, int index) {
    const Node *node = translator->walk->nodes[index];
    Task task = {.kind = TASK_CALL,
                 .dtype = node->dtype,
                 .operand_count = node->input_count,
                 .operands = SCRATCH(Access, node->input_count),
                 .size = node->result_count ? 0 : node->size,
                 .node = node,
                 .in_place = node->primitive->in_place};
    for (int i = task.in_place; i < node->input_count; i++)
        task.operands[i] = row_major_input(translator, index, i);
    if (task.in_place)
        task.operands[0].task = copy_to_overwrite(translator, index);
    bool shareable = !task.in_place && !node->payload;
    return row_major_place((shareable ? add_shared_task : add_task)(translator, task), node->shape);
}

static Access translate_memory(Translator *translator, int index) {
    const Node *node = translator->walk->nodes[index];
    Task task = {.kind = TASK_EMPTY, .dtype = node->dtype, .size = node->size, .node = node};
    if (translator->walk->is_leaf[index]) {
        task.kind = TASK_ARGUMENT;
        task.donated = translator->request->donated && translator->request->donated[index];
        PUSH(translator->tasks.arguments, index);
    } else if (node->primitive->form == FORM_RESULT && node->size > 0) {
        task.kind = TASK_RESULT;
        task.operand_count = 1;
        task.operands =
            SCRATCH_COPY(Access, &translator->places[walk_inputs(translator->walk, index)[0]], 1);
    }
    int added = (task.kind == TASK_RESULT ? add_shared_task : add_task)(translator, task);
    return node->data ? (Access){added, 0, node->strides} : row_major_place(added, node->shape);
}

static Access translate(Translator *translator, int index) {
    const Node *node = translator->walk->nodes[index];
    if (translator->walk->is_leaf[index] || node->size == 0)
        return translate_memory(translator, index);
    switch (node->primitive->form) {
    case FORM_IDENTITY:
        if (node->primitive == &row_major_primitive)
            return row_major_input(translator, index, 0);
        return translator->places[walk_inputs(translator->walk, index)[0]];
    case FORM_VIEW:
        return translate_view(translator, index);
    case FORM_MAP:
        return translate_map(translator, index);
    case FORM_REDUCE:
        return translate_reduce(translator, index);
    case FORM_UPDATE:
        return translate_update(translator, index);
    case FORM_PRODUCT:
        return translate_product(translator, index);
    case FORM_CALL:
        return translate_call(translator, index);
    case FORM_RESULT: {
        int call = walk_inputs(translator->walk, index)[0];
        if (translator->walk->nodes[call]->primitive->form == FORM_IDENTITY)
            return translator->places[walk_inputs(translator->walk, call)[node->parameters[0]]];
        return translate_memory(translator, index);
    }
    default:
        return translate_memory(translator, index);
    }
}

static bool is_alias(const Walk *walk, int index) {
    Form form = walk->nodes[index]->primitive->form;
    return !walk->is_leaf[index] && (form == FORM_VIEW || form == FORM_IDENTITY);
}

/* A small view that is still needed when its array is overwritten is copied first, even if it was
 * made later. Otherwise the whole array would be, and a loop of updates would take quadratic time.
 */
static void find_early_copies(Translator *translator) {
    const Walk *walk = translator->walk;
    int *last_use = SCRATCH(int, walk->count), *overwritten_at = SCRATCH(int, walk->count);
    for (int i = 0; i < walk->root_count; i++)
        last_use[walk->roots[i]] = INT_MAX;
    for (int i = walk->count - 1; i >= 0; i--) {
        for (int k = 0; k < walk_input_count(walk, i); k++) {
            int input = walk_inputs(walk, i)[k];
            last_use[input] = MAX(last_use[input], is_alias(walk, i) ? last_use[i] : i);
            if (k == 0 && walk->nodes[i]->primitive->in_place)
                overwritten_at[input] = i;
            else if (is_alias(walk, i) && overwritten_at[i])
                overwritten_at[input] = overwritten_at[i];
        }
    }
    translator->copy_early = SCRATCH(bool, walk->count);
    translator->next_hoisted = SCRATCH(int, walk->count);
    for (int i = 0; i < walk->count; i++) {
        if (!is_alias(walk, i) || walk->nodes[i]->result_count)
            continue;
        int source = walk_inputs(walk, i)[0], deadline = overwritten_at[source];
        bool is_small = walk->nodes[i]->size < walk->nodes[source]->size;
        translator->copy_early[i] =
            is_small && deadline && last_use[i] >= deadline && source < deadline;
        if (translator->copy_early[i] && i > deadline) {
            translator->next_hoisted[i] = translator->next_hoisted[deadline];
            translator->next_hoisted[deadline] = i;
        } else if (!translator->copy_early[i] && !overwritten_at[i]) {
            overwritten_at[i] = deadline;
        }
    }
}

/* The argument that a chain of in-place tasks might end up overwriting, or -1. */
static int overwritten_argument(const Translator *translator, int index) {
    while (task_at(translator, index)->in_place) {
        const Task *copy = task_at(translator, task_at(translator, index)->operands[0].task);
        index = copy->operands[0].task;
    }
    return task_at(translator, index)->donated ? index : -1;
}

static Access place_output(Translator *translator, int output) {
    const PlanRequest *request = translator->request;
    int index = translator->walk->roots[output];
    Shape shape = translator->walk->nodes[index]->shape;
    Access place = translator->places[index];
    Source source = source_of(place, shape);
    const Task *task = task_at(translator, place.task);
    if (request->dense) {
        int argument = overwritten_argument(translator, place.task);
        int home = request->homes ? request->homes[output] : -1;
        bool has_memory = argument < 0 ? task->kind != TASK_ARGUMENT
                                       : home >= 0 && translator->places[home].task == argument;
        bool whole = place.offset == 0 && shape_size(shape) == task->size &&
                     is_row_major(shape, place.strides);
        return has_memory && whole && !task->is_output ? place
                                                       : row_major_copy(translator, &source);
    }
    /* A result must not pin memory much larger than itself, nor point into a constant's node. */
    for (int axis = 0; axis < shape.rank; axis++)
        if (place.strides[axis] == 0)
            source.layout.dims[axis] = MIN(shape.dims[axis], 1);
    Shape distinct = layout_shape(&source.layout);
    if (task->kind == TASK_ARGUMENT ? task->node->primitive != &constant_primitive
                                    : 2 * shape_size(distinct) >= task->size)
        return place;
    return row_major_copy(translator, &source);
}

Tasks tasks_from(const PlanRequest *request) {
    const Walk *walk = request->walk;
    Translator translator = {
        .request = request, .walk = walk, .places = SCRATCH(Access, walk->count)};
    find_early_copies(&translator);
    Tasks *tasks = &translator.tasks;
    tasks->all.capacity = walk->count + walk->count / 16 + walk->root_count;
    tasks->all.items = SCRATCH(Task, tasks->all.capacity);
    for (int i = 0; i < walk->count; i++) {
        if (translator.places[i].strides)
            continue;
        for (int view = translator.next_hoisted[i]; view; view = translator.next_hoisted[view])
            translator.places[view] = translate(&translator, view);
        translator.places[i] = translate(&translator, i);
    }
    tasks->output_count = walk->root_count;
    tasks->outputs = SCRATCH(Access, walk->root_count);
    for (int i = 0; i < walk->root_count; i++) {
        tasks->outputs[i] = place_output(&translator, i);
        task_at(&translator, tasks->outputs[i].task)->is_output = true;
    }
    tasks_simplify(tasks);
    return *tasks;
}
