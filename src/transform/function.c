#include "transform/function.h"

static void finish_function(Object *object) {
    Function *function = (Function *)object;
    release(function->inner);
    release(function->rule);
    release(function->values);
    release(function->state);
}

static const Class function_class = {finish_function};

void *function_new(const FunctionKind *kind, size_t bytes, Function *inner) {
    Function *function = object_new(&function_class, bytes);
    function->kind = kind;
    function->inner = retain(inner);
    function->has_environment = inner && inner->has_environment;
    return function;
}

Function *function_of(ct_fn handle) {
    Object *object = value_of(fn_as_val(handle));
    if (!object || object->type != &function_class)
        fail("got %s, not a function; make one with ct_function", value_text(object));
    return (Function *)object;
}

Value *function_call(const Function *function, Value *x, Value *data) {
    const char *caller = guard_rename(function->kind->name);
    const Path *path = guard_at(NULL);
    Value *result = function->kind->call(function, without_number(x), without_number(data));
    guard_at(path);
    guard_rename(caller);
    return result;
}

Node **placeholders_like(const Trace *trace, Node *const *nodes, int count) {
    Node **placeholders = SCRATCH(Node *, count);
    for (int i = 0; i < count; i++)
        placeholders[i] = placeholder(trace, nodes[i]->dtype, nodes[i]->shape);
    return placeholders;
}

typedef struct {
    Function function;
    ct_val (*body)(ct_val x, ct_val data);
    void (*closure)(void *environment, ct_val x, ct_val data, ct_val *result);
    void *environment;
} Callback;

/* Closes the callback's scope, however the call ends. */
typedef struct {
    Object object;
    ct_scope scope;
} OpenScope;

static void close_scope(Object *object) {
    OpenScope *open = (OpenScope *)object;
    if (open->scope.serial)
        close_body_scope(open->scope);
    open->scope.serial = 0;
}

static const Class open_scope_class = {close_scope};

static Value *call_callback(const Function *function, Value *x, Value *data) {
    const Callback *callback = (const Callback *)function;
    OpenScope *open = object_new(&open_scope_class, sizeof(OpenScope));
    open->scope = open_body_scope();
    ct_val result = ct_none();
    if (callback->body)
        result = callback->body(handle_for(x), handle_for(data));
    else
        callback->closure(callback->environment, handle_for(x), handle_for(data), &result);
    Value *value = without_number(value_of(result));
    if (value)
        hold(retain(value));
    close_scope(&open->object);
    return value;
}

static const FunctionKind callback_kind = {"ct_call", call_callback};

static Callback *wrap(Callback fields) {
    if (!fields.body && !fields.closure)
        fail("the body is NULL; pass a C function");
    Callback *callback = function_new(&callback_kind, sizeof(Callback), NULL);
    callback->body = fields.body;
    callback->closure = fields.closure;
    callback->environment = fields.environment;
    callback->function.has_environment = fields.environment != NULL;
    return callback;
}

ct_fn ct_function(ct_val (*body)(ct_val x, ct_val data)) {
    RETURN_FUNCTION(wrap((Callback){.body = body}));
}

ct_fn ct_closure(void (*body)(void *environment, ct_val x, ct_val data, ct_val *result),
                 void *environment) {
    RETURN_FUNCTION(wrap((Callback){.closure = body, .environment = environment}));
}

static Value *call(ct_fn f, ct_val x, ct_val data) {
    const Function *function = function_of(f);
    Value *first = value_of(x);
    return function_call(function, first, value_of(data));
}

ct_val ct_call(ct_fn f, ct_val x, ct_val data) { RETURN_VALUE(call(f, x, data)); }

static Value *values_within(const Function *function) {
    VECTOR(const Function *) pending = {0};
    VECTOR(Value *) found = {0};
    PUSH(pending, function);
    while (pending.count) {
        function = pending.items[--pending.count];
        PUSH(found, function->values);
        if (function->inner)
            PUSH(pending, function->inner);
        if (function->rule)
            PUSH(pending, function->rule);
    }
    return tree_new(NULL, found.count, found.items);
}

static ct_val keep_function(Function *function) {
    return keep(&function->object, values_within(function));
}

ct_fn ct_keep_fn(ct_fn f) { RETURN_HANDLE_AS("ct_keep", val_as_fn, keep_function(function_of(f))); }

typedef struct {
    const Function *function;
    Value *data;
} Mapping;

static Value *call_on_array(void *context, Value *leaf) {
    return is_array(leaf)
               ? function_call(((Mapping *)context)->function, leaf, ((Mapping *)context)->data)
               : leaf;
}

ct_val ct_map(ct_fn f, ct_val tree, ct_val data) {
    RETURN_VALUE(tree_map(without_number(value_of(tree)), call_on_array,
                          &(Mapping){function_of(f), value_of(data)}));
}
