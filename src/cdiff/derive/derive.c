/* Puts the sweeps together into functions. The entry holds both; what it calls has two halves. */
#include "cdiff/derive/sweep.h"

static Symbol *new_function(const char *name, const char *suffix) {
    Symbol symbol = {.name = format_text("%s%s", name, suffix), .role = ROLE_DERIVED};
    return SCRATCH_COPY(Symbol, &symbol, 1);
}

static const IrInst *returned(const Context *context) {
    const IrInst *exit = context->body->body.last;
    return exit->operand_count ? exit->operands[0] : NULL;
}

static IrInst *wide_parameter(const Sweep *s, const char *name, const CType *type) {
    return build_parameter(s->f, shadow_name(name), type, s->d->lanes);
}

/* Returns where the entry adds the gradients of its floating parameters, by position. */
static IrInst **take_parameters(Sweep *s) {
    const Context *context = s->context;
    IrInst **gradients = SCRATCH(IrInst *, context->body->parameters.count);
    for (int i = 0; i < context->body->parameters.count; i++) {
        const IrInst *parameter = context->body->parameters.items[i];
        Entry *entry = &s->entries[parameter->id];
        entry->scope = s->top;
        entry->primal = build_parameter(s->f, parameter->name, parameter->c_type, 1);
        if (is_doubled(s->d, facts_of(context, parameter), parameter->c_type))
            entry->shadow = wide_parameter(s, parameter->name, parameter->c_type);
        else if (is_root(s) && is_active(context, parameter))
            gradients[i] = wide_parameter(s, parameter->name, c_pointer(parameter->c_type));
    }
    return gradients;
}

static void reverse_body(Sweep *s, IrInst *seed, IrInst *const *gradients) {
    IrFunction *f = s->f;
    const IrFunction *body = s->context->body;
    s->is_reversing = true;
    if (seed)
        accumulate(s, returned(s->context), seed);
    reverse_region(s, &body->body, s->top);
    for (int i = 0; i < body->parameters.count; i++) {
        if (!gradients[i])
            continue;
        IrInst *adjoint = adjoint_of(s, body->parameters.items[i]);
        build_store(f, gradients[i],
                    is_root(s) ? add_tangents(f, build_load(f, gradients[i]), adjoint) : adjoint);
    }
    s->is_reversing = false;
}

static void drop_unwanted(IrFunction *f, Derived *derived) {
    int first = f->parameters.count - derived->wanted.count, kept = 0;
    for (int i = 0; i < derived->wanted.count; i++) {
        if (!f->parameters.items[first + i]->uses)
            continue;
        f->parameters.items[first + kept] = f->parameters.items[first + i];
        derived->wanted.items[kept++] = derived->wanted.items[i];
    }
    derived->wanted.count = kept;
    f->parameters.count = first + kept;
}

static void build_reverse_half(Sweep *s) {
    Context *context = s->context;
    Derived *derived = context->derived;
    IrFunction *f = s->f = ir_function(NULL);
    IrInst *seed =
        context->result.is_active ? wide_parameter(s, "result", returned(context)->c_type) : NULL;
    IrInst **gradients = SCRATCH(IrInst *, context->body->parameters.count);
    for (int i = 0; i < context->body->parameters.count; i++) {
        const IrInst *parameter = context->body->parameters.items[i];
        if (is_active(context, parameter))
            gradients[i] = wide_parameter(s, parameter->name, c_pointer(parameter->c_type));
    }
    reverse_body(s, seed, gradients);
    ir_promote(f);
    ir_prune(f, false);
    drop_unwanted(f, derived);
    derived->reverse->body = f;
    derived->reverse = f->body.first || context->is_shared
                           ? output_derived(s->d->output, derived->reverse, !context->is_shared)
                           : NULL;
    s->f = s->first;
}

static void clear_global_shadows(const Sweep *s) {
    IrFunction *f = s->f;
    IrRegion start = {0};
    f->cursor = &start;
    f->location = (IrLocation){0};
    for (int i = 0; i < s->d->cleared.count; i++) {
        Symbol *shadow = s->d->cleared.items[i];
        IrInst *address = build_address(f, shadow);
        address->type.lanes = shadow->lanes;
        build_clear(f, address, build_integer(f, &c_size, c_bytes(shadow->type)));
    }
    f->cursor = &f->body;
    prepend_region(&f->body, start);
}

static void build_function(Deriver *d, Context *context) {
    IrFunction *f = ir_function(NULL);
    Sweep *s = &(Sweep){
        d, context, f, f, SCRATCH(Entry, context->body->inst_count), SCRATCH(Scope, 1), false, {0}};
    s->top->copy = &f->body;
    IrInst **gradients = take_parameters(s);
    const IrInst *result = returned(context);
    bool is_seeded = is_root(s) && result && is_real(result);
    IrInst *last = NULL;
    if (is_seeded || (result && !is_root(s) && is_doubled(d, &context->result, result->c_type)))
        last = wide_parameter(
            s, "result", is_seeded && !is_forward(s) ? result->c_type : c_pointer(result->c_type));
    copy_region(s, &context->body->body, s->top);
    if (last && is_pointer(last))
        build_store(f, last, shadow_of(s, result));
    if (!is_forward(s) && is_root(s)) {
        IrInst *failed = call_runtime(s, "cotan_has_failed", &c_int, 0, NULL);
        failed->flags |= IR_REMOVABLE;
        Nest complete = build_if(f, build_op_with(f, OP_EQUAL, failed, 0));
        reverse_body(s, last, gradients);
        build_end(f, complete);
    } else if (!is_forward(s)) {
        build_reverse_half(s);
    }
    for (int i = 0; i < s->large_shadows.count; i++)
        call_runtime(s, "cotan_free", &c_void, 1, &s->large_shadows.items[i]);
    if (is_root(s))
        clear_global_shadows(s);
    IrInst *value = result ? primal_of(s, result) : NULL;
    build(f, IR_EXIT, &c_void, value != NULL, &value);
    ir_promote(f);
    ir_prune(f, is_root(s));
    context->derived->first->body = f;
    context->derived->first =
        output_derived(d->output, context->derived->first, !context->is_shared);
}

const Derived *derived_for(Deriver *d, Context *context) {
    if (context->derived)
        return context->derived;
    const char *name = context->function->name;
    context->derived = SCRATCH(Derived, 1);
    context->derived->first = new_function(name, d->a->is_reverse ? "_record" : "_forward");
    context->derived->reverse = new_function(name, "_reverse");
    build_function(d, context);
    return context->derived;
}

Symbol *derive(Analysis *analysis, Output *output, int lanes, const char *name) {
    Derived *derived = analysis->root->derived = SCRATCH(Derived, 1);
    derived->first = new_function(name, "_body");
    Deriver deriver = {.a = analysis, .output = output, .lanes = lanes};
    for (int i = 0; i < analysis->named_globals.count; i++) {
        Symbol *global = analysis->named_globals.items[i];
        symbol_name(output, shadow_symbol(&deriver, global, global->location));
    }
    build_function(&deriver, analysis->root);
    return derived->first;
}
