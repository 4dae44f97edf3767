/* Matches a request's flags with its function's parameters. */
#include "cdiff/command/entry.h"

#include <stdlib.h>

static IrLocation place_of(const Entrance *entrance) {
    return entrance->request->location.file ? entrance->request->location
                                            : entrance->function->location;
}

static Parameter *parameter_named(const Entrance *entrance, const char *name) {
    for (int i = 0; i < entrance->count; i++)
        if (same_text(entrance->parameters[i].name, name))
            return &entrance->parameters[i];
    return NULL;
}

static Mark mark_for(Program *program, Entrance *entrance, const char *path, bool is_shadowed) {
    Mark mark = {.root = format_text("%.*s", (int)strcspn(path, "."), path), .path = path};
    if (parameter_named(entrance, mark.root))
        return mark;
    Symbol *global = program_find(program, mark.root);
    if (!global || global->kind != SYMBOL_OBJECT) {
        Text names = {0};
        for (int i = 0; i < entrance->count; i++)
            text_add(&names, "%s%s", i ? ", " : "", entrance->parameters[i].name);
        refuse(place_of(entrance),
               "%s is no parameter of %s, and no global; its parameters are: %s", mark.root,
               entrance->function->name, text_of(&names));
    }
    bool is_new = is_shadowed;
    for (int i = 0; i < entrance->globals.count; i++)
        is_new &= entrance->globals.items[i] != global;
    if (is_new)
        PUSH(entrance->globals, global);
    return mark;
}

static void add_shadow(Program *program, Entrance *entrance, const Shadowed *shadowed) {
    Mark mark = mark_for(program, entrance, shadowed->path, true);
    Parameter *parameter = parameter_named(entrance, mark.root);
    if (shadowed->type &&
        (!(mark.pointee = program_type(program, shadowed->type)) || !parameter ||
         parameter->type->kind != C_POINTER || parameter->type->inner->kind != C_VOID))
        refuse(place_of(entrance),
               "%s:%s needs a void pointer and a type that the files declare; check both",
               mark.root, shadowed->type);
    if (shadowed->layout != SEPARATE &&
        (!parameter || !same_text(mark.root, mark.path) ||
         (parameter->layout != SEPARATE && parameter->layout != (int)shadowed->layout)))
        refuse(place_of(entrance),
               "%s cannot take this layout; give one of --dupv and --lanes, and only to a "
               "parameter itself",
               mark.path);
    if (parameter) {
        parameter->has_shadow = true;
        parameter->pointee = mark.pointee ? mark.pointee : parameter->pointee;
        bool is_pointer = parameter->type->kind == C_POINTER;
        parameter->layout =
            shadowed->layout != SEPARATE && is_pointer ? (int)shadowed->layout : parameter->layout;
        parameter->stride = shadowed->stride ? shadowed->stride : parameter->stride;
        mark.is_interleaved = parameter->layout == INTERLEAVED && lanes_of(entrance->request) != 1;
    }
    PUSH(entrance->marks, mark);
}

static const char *declared_length(const CType *type) {
    Text product = {0};
    for (; type->kind == C_ARRAY; type = type->inner) {
        if (!type->extent_text && type->length < 0)
            return NULL;
        text_add(&product, "%s(size_t)(%s)", product.length ? " * " : "",
                 type->extent_text ? type->extent_text
                                   : format_text("%lld", (long long)type->length));
    }
    return product.chars;
}

static bool is_number(const char *text) { return *text && !text[strspn(text, "0123456789")]; }

/* It goes into C text between parentheses, and must stay there. */
static bool is_one_expression(const char *text) {
    int depth = 0;
    for (const char *at = text; *at && depth >= 0; at++)
        depth += (*at == '(') - (*at == ')');
    return *text && depth == 0 && !text[strspn(text, NAME_CHARACTERS " ()[]+-*/%<>?:.,&|^~!=")] &&
           !strstr(text, "/*") && !strstr(text, "//") && !strstr(text, "<%") && !strstr(text, "%>");
}

static void settle_layout(Entrance *entrance, int position) {
    Parameter *parameter = &entrance->parameters[position];
    const Request *request = entrance->request;
    if (!parameter->has_shadow || parameter->type->kind != C_POINTER)
        return;
    if (parameter->layout == SEPARATE && request->width == ANY_WIDTH)
        refuse(place_of(entrance),
               "--dup gives %s a parameter for each direction, and their number is `any`; "
               "use --dupv or --lanes",
               parameter->name);
    if (parameter->layout != SEPARATE && !parameter->pointee &&
        c_element(parameter->type->inner)->kind == C_VOID)
        refuse(place_of(entrance),
               "%s points to void, so its elements have no size; add --dup %s:TYPE",
               parameter->name, parameter->name);
    if (parameter->layout != STRIDED)
        return;
    const CType *declared = entrance->function->declared_parameters[position];
    if (!parameter->stride && declared->kind == C_ARRAY && !c_is_variable_array(declared) &&
        declared->length > 0)
        parameter->stride =
            format_text("%lld", (long long)(c_bytes(declared) / c_bytes(c_element(declared))));
    if (!parameter->stride && !(parameter->stride = declared_length(declared)))
        refuse(place_of(entrance), "%s has no declared length; give its stride, as in --dupv %s:n",
               parameter->name, parameter->name);
    const Parameter *named = parameter_named(entrance, parameter->stride);
    if (!is_one_expression(parameter->stride))
        refuse(place_of(entrance),
               "the stride \"%s\" is no plain C expression; write one, in elements",
               parameter->stride);
    if (!same_text(parameter->stride, "any") && !is_number(parameter->stride) &&
        !(named && named->type->kind == C_INTEGER))
        parameter->stride_name = format_text("%s_stride_of_%s", request->name, parameter->name);
}

Entrance entrance_for(Program *program, const Request *request) {
    Symbol *function = program_find(program, request->function);
    if (!function || !function->definition || function->kind != SYMBOL_FUNCTION)
        refuse(function ? function->location : request->location,
               "the files do not define a function %s; check its name, and give the file that "
               "holds it",
               request->function);
    if (function->type->is_variadic)
        refuse(
            function->location,
            "%s takes a variable number of arguments; differentiate a function with a fixed list",
            function->name);
    Entrance entrance = {request, function, function->type->parameter_count, NULL, {0}, {0}};
    entrance.parameters = SCRATCH(Parameter, entrance.count);
    for (int i = 0; i < entrance.count; i++)
        entrance.parameters[i] = (Parameter){.name = program_parameter_name(function, i),
                                             .type = function->type->parameters[i]};
    for (int i = 0; i < request->shadowed.count; i++)
        add_shadow(program, &entrance, &request->shadowed.items[i]);
    for (int i = 0; i < request->binds.count; i++) {
        Mark mark = mark_for(program, &entrance, request->binds.items[i].name, false);
        mark.function = program_find(program, request->binds.items[i].function);
        if (!mark.function || mark.function->kind != SYMBOL_FUNCTION)
            refuse(place_of(&entrance),
                   "--bind names %s, which the files do not declare as a function; give "
                   "the file that defines it",
                   request->binds.items[i].function);
        PUSH(entrance.marks, mark);
    }
    for (int i = 0; i < entrance.count; i++)
        settle_layout(&entrance, i);
    return entrance;
}

const char *stride_functions(const Entrance *entrance) {
    Text text = {0};
    for (int i = 0; i < entrance->count; i++)
        if (entrance->parameters[i].stride_name)
            text_add(&text, "static long %s(%s) { typedef __SIZE_TYPE__ size_t; return (%s); }\n",
                     entrance->parameters[i].stride_name,
                     program_parameter_text(entrance->function), entrance->parameters[i].stride);
    return text_of(&text);
}

/* The largest value of an index that is a constant, or counts up to one; or -1. */
static int64_t largest_index(const IrInst *index) {
    if (is_constant(index))
        return index->constant.i64;
    if (index->opcode != IR_MERGE || index->target->opcode != IR_LOOP)
        return -1;
    const IrInst *test = repeat_condition(index->target), *next = merged_from(index, 0);
    next = next->opcode == IR_MERGE && next->target->opcode == IR_IF ? merged_from(next, 0) : next;
    bool counts = test->opcode == IR_APPLY && (test->op == OP_LESS || test->op == OP_LESS_EQUAL) &&
                  test->operands[0] == index && is_constant(test->operands[1]) &&
                  next->opcode == IR_APPLY && next->op == OP_ADD &&
                  is_constant(next->operands[1]) && next->operands[1]->constant.i64 == 1;
    return counts ? test->operands[1]->constant.i64 - (test->op == OP_LESS) : -1;
}

/* How many elements the function surely uses: not those that only some branch does. */
static int64_t elements_used(const IrRegion *region, const IrInst *parameter, const IrInst *loop) {
    int64_t count = 0;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        bool is_access = inst->opcode == IR_LOAD || inst->opcode == IR_STORE;
        const IrInst *address = is_access ? inst->operands[0] : inst;
        if (is_access && address->opcode == IR_OFFSET && address->operands[0] == parameter)
            count = MAX(count, largest_index(address->operands[1]) + 1);
        if (inst->opcode == IR_LOOP ||
            (loop && inst->opcode == IR_IF && inst->operands[0] == repeat_condition(loop))) {
            int64_t inside =
                elements_used(&inst->regions[0], parameter, inst->opcode == IR_LOOP ? inst : NULL);
            count = MAX(count, inside);
        }
    }
    return count;
}

void check_strides(Program *program, const Entrance *entrance) {
    const IrFunction *body = entrance->function->body;
    for (int i = 0; i < entrance->count; i++) {
        const Parameter *parameter = &entrance->parameters[i];
        if (parameter->layout != STRIDED)
            continue;
        int64_t stride =
            is_number(parameter->stride) ? strtoll(parameter->stride, NULL, 0) : INT64_MAX;
        if (parameter->stride_name) {
            Symbol *function = program_find(program, parameter->stride_name);
            program_reach(program, function);
            if (function->refusal)
                refuse_with(function->refusal);
            const IrInst *result = function->body->body.last->operands[0];
            stride = is_constant(result) ? result->constant.i64 : INT64_MAX;
        }
        const CType *declared = entrance->function->declared_parameters[i];
        int64_t needed = elements_used(
            &body->body, body->parameters.items[i + returns_in_memory(entrance->function->type)],
            NULL);
        if (declared->kind == C_ARRAY && !c_is_variable_array(declared))
            needed = MAX(needed, c_bytes(declared) / MAX(c_bytes(c_element(declared)), 1));
        if (stride < MAX(needed, 1))
            refuse(place_of(entrance),
                   "the stride of %s is %lld, so its directions would overlap; give at least %lld",
                   parameter->name, (long long)stride, (long long)MAX(needed, 1));
    }
}
