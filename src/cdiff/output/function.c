/* Variables, statements and control flow. */
#include "cdiff/output/printer.h"

enum { DEEPEST_EXPRESSION = 6, DEEPEST_INDENT = 24 };

static const char *unique_name(Printer *p, const char *wanted) {
    void **slot = map_slot(&p->names, text_key(format_text("#%s", wanted)));
    int *count = *slot = *slot ? *slot : SCRATCH(int, 1);
    for (;;) {
        const char *name = (*count)++ ? format_text("%s_%d", wanted, *count) : wanted;
        if ((*count > 1 ? !*map_slot(&p->out->taken, text_key(name)) &&
                              !*map_slot(&p->out->program->symbols, text_key(name))
                        : !is_reserved(p->out, name)) &&
            map_add(&p->names, text_key(name)))
            return name;
    }
}

const char *variable_name(Printer *p, const IrInst *inst) {
    Printing *value = printing(p, inst);
    if (!value->name)
        value->name = unique_name(p, inst->name ? inst->name : "t");
    return value->name;
}

/* Addresses are printed where they are used, so that members of unions and bit-fields stay legal.
 */
static bool is_always_folded(const IrInst *inst) {
    return inst->opcode == IR_LOCAL || inst->opcode == IR_ADDRESS || inst->opcode == IR_FIELD ||
           inst->opcode == IR_LANE ||
           (is_cast(inst) && is_pointer(inst) && is_pointer(inst->operands[0]));
}

/* Lanes are not independent here. Interleaved shadows share one block, which the first lane frees.
 */
static bool ends_run(const IrInst *inst) {
    if (inst->opcode == IR_CALL && inst->symbol)
        return inst->symbol->role == ROLE_DERIVED ||
               (is_wide(inst) && same_text(inst->symbol->name, "cotan_free"));
    return inst->opcode == IR_SHUFFLE ||
           ((inst->opcode == IR_PUSH || inst->opcode == IR_POP) && is_wide(inst));
}

static bool is_jump(const IrInst *inst) {
    return inst->opcode == IR_EXIT || inst->opcode == IR_REPEAT;
}

static void note_use(Printer *p, const IrInst *used, const IrInst *user) {
    Printing *value = printing(p, used);
    value->uses++;
    value->statement = user;
    value->is_array |= is_wide(used) && value->run != printing(p, user)->run;
    for (int i = 0; is_always_folded(used) && used->opcode != IR_LOCAL && i < used->operand_count;
         i++)
        note_use(p, used->operands[i], user);
}

static void count_uses(Printer *p, const IrRegion *region) {
    p->runs++;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        Printing *value = printing(p, inst);
        p->runs += ends_run(inst);
        value->run = p->runs;
        value->epoch = p->epoch;
        p->runs += ends_run(inst);
        p->epoch += inst->c_type->kind == C_VOID || inst->opcode == IR_CALL;
        p->width = is_wide(inst) ? inst->type.lanes : p->width;
        for (int i = 0;
             i < inst->operand_count && (!is_always_folded(inst) || inst->opcode == IR_LOCAL); i++)
            note_use(p, inst->operands[i], inst);
        if (!ir_is_construct(inst))
            continue;
        for (int i = 0; i < inst->merge_count; i++) {
            printing(p, inst->merges[i])->is_array = is_wide(inst->merges[i]);
            p->width = is_wide(inst->merges[i]) ? inst->merges[i]->type.lanes : p->width;
        }
        count_uses(p, &inst->regions[0]);
        count_uses(p, &inst->regions[1]);
        p->runs++;
    }
}

static bool can_fold(const Printer *p, const IrInst *inst) {
    const Printing *value = printing(p, inst);
    const IrInst *user = value->statement;
    if (value->uses != 1 || (inst->name && !is_jump(user)) ||
        printing(p, user)->run != value->run || printing(p, user)->depth >= DEEPEST_EXPRESSION ||
        user->opcode == IR_LOCAL ||
        (user->opcode == IR_REPEAT && repeat_condition(user->target) == inst))
        return false;
    const IrInst *statement = printing(p, user)->is_folded ? printing(p, user)->statement : user;
    bool sets_merges = is_jump(statement) || statement->opcode == IR_LOOP;
    if (sets_merges ? p->width != 1 && !is_wide(inst) : is_wide(inst) != is_wide(statement))
        return false;
    if (inst->opcode == IR_LOAD)
        return !(inst->flags & IR_VOLATILE) && printing(p, statement)->epoch == value->epoch;
    return inst->opcode == IR_OFFSET ||
           (inst->opcode == IR_APPLY && (scalar_rules[inst->op].infix || inst->op == OP_CAST ||
                                         inst->op == OP_WHERE || inst->op == OP_CHAIN));
}

static void choose_folds(Printer *p, const IrRegion *region) {
    VECTOR(const IrInst *) insts = {0};
    for (const IrInst *inst = region->first; inst; inst = inst->next)
        PUSH(insts, inst);
    for (int i = insts.count - 1; i >= 0; i--) {
        const IrInst *inst = insts.items[i];
        Printing *value = printing(p, inst);
        value->alias = inst->opcode == IR_RESULT ? inst->operands[0] : NULL;
        value->is_array |= inst->opcode == IR_SPLAT;
        value->is_folded = is_always_folded(inst);
        if (!value->is_folded && can_fold(p, inst)) {
            const Printing *user = printing(p, value->statement);
            value->is_folded = true;
            value->depth = user->depth + 1;
            value->statement = user->is_folded ? user->statement : value->statement;
        }
        for (int k = 0; k < 2 && ir_is_construct(inst); k++)
            choose_folds(p, &inst->regions[k]);
    }
}

static void add_line(Printer *p, bool in_lanes, const char *format, ...) PRINTF_LIKE(3, 4);
static void add_line(Printer *p, bool in_lanes, const char *format, ...) {
    Text *text = in_lanes ? &p->lanes : &p->body;
    text_add(text, "%*s", 4 * (MIN(p->depth, DEEPEST_INDENT) + in_lanes), "");
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
    text_add(text, "\n");
}

static const char *width_text(const Printer *p) {
    return p->width == ANY_WIDTH ? "directions" : format_text("%d", p->width);
}

static void flush_lanes(Printer *p, bool descends) {
    if (!p->lanes.length)
        return;
    add_line(p, false,
             descends ? "for (int lane = %s - 1; lane >= 0; lane--) {"
                      : "for (int lane = 0; lane < %s; lane++) {",
             width_text(p));
    text_add(&p->body, "%s", p->lanes.chars);
    add_line(p, false, "}");
    p->lanes.length = 0;
}

static const char *declared(Printer *p, const IrInst *inst, const CType *type, bool is_array,
                            const char *suffix) {
    const char *lanes =
        !is_array ? "" : format_text(p->width == ANY_WIDTH ? "[%s + 1]" : "[%s]", width_text(p));
    return declaration(&p->out->types, type,
                       format_text("%s%s%s", variable_name(p, inst), lanes, suffix));
}

static bool reads_earlier_merge(const Printer *p, const IrInst *inst, const IrInst *merge) {
    while (printing(p, inst)->alias)
        inst = printing(p, inst)->alias;
    if (inst->opcode == IR_MERGE)
        return inst->target == merge->target && inst->position < merge->position &&
               is_wide(inst) == is_wide(merge);
    for (int i = 0; printing(p, inst)->is_folded && i < inst->operand_count; i++)
        if (reads_earlier_merge(p, inst->operands[i], merge))
            return true;
    return false;
}

/* All at once, so a value that reads a merge value which is set before it goes through a temporary.
 */
static void set_merges(Printer *p, const IrInst *construct, IrInst *const *values) {
    const char **texts = SCRATCH(const char *, construct->merge_count);
    for (int i = 0; i < construct->merge_count; i++) {
        const IrInst *merge = construct->merges[i];
        texts[i] = value_text(p, values[i]);
        if (!reads_earlier_merge(p, values[i], merge))
            continue;
        const char *name = unique_name(p, "next");
        add_line(p, is_wide(merge), "%s = %s;", declaration(&p->out->types, merge->c_type, name),
                 texts[i]);
        texts[i] = name;
    }
    for (int wide = 1; wide >= 0; wide--) {
        for (int i = 0; i < construct->merge_count; i++) {
            const char *target = value_text(p, construct->merges[i]);
            if (is_wide(construct->merges[i]) == wide && !same_text(target, texts[i]))
                add_line(p, wide, "%s = %s;", target, texts[i]);
        }
        flush_lanes(p, false);
    }
}

static void print_until(Printer *p, const IrRegion *region, const IrInst *end);

static void print_nested(Printer *p, const IrRegion *region) {
    p->depth++;
    print_until(p, region, NULL);
    flush_lanes(p, false);
    p->depth--;
}

static void print_branch(Printer *p, const IrInst *branch) {
    flush_lanes(p, false);
    for (int i = 0; i < branch->merge_count; i++) {
        const IrInst *merge = branch->merges[i];
        add_line(p, false, "%s;", declared(p, merge, merge->c_type, is_wide(merge), ""));
    }
    add_line(p, false, "if (%s) {", value_text(p, branch->operands[0]));
    print_nested(p, &branch->regions[0]);
    if (branch->merge_count || branch->regions[1].first != branch->regions[1].last) {
        add_line(p, false, "} else {");
        print_nested(p, &branch->regions[1]);
    }
    add_line(p, false, "}");
}

/* The branch that makes up the rest of a `while` loop's body after its test, or NULL. */
static const IrInst *guarded_body(const IrInst *loop) {
    const IrInst *last = loop->regions[0].first;
    while (last->next && last->next != loop->regions[0].last)
        last = last->next;
    return last->opcode == IR_IF && last->operands[0] == repeat_condition(loop) &&
                   last->regions[1].first == last->regions[1].last
               ? last
               : NULL;
}

static void finish_iteration(Printer *p, const IrInst *loop, const IrInst *branch, int side) {
    for (int i = 0; i < branch->merge_count; i++)
        printing(p, branch->merges[i])->alias = merged_from(branch->merges[i], side);
    set_merges(p, loop, loop->regions[0].last->operands);
}

static void print_loop(Printer *p, const IrInst *loop) {
    for (int i = 0; i < loop->merge_count; i++) {
        const IrInst *merge = loop->merges[i];
        const char *start = value_text(p, loop->operands[i]);
        add_line(p, false, "%s%s;", declared(p, merge, merge->c_type, is_wide(merge), ""),
                 is_wide(merge) ? "" : format_text(" = %s", start));
        if (is_wide(merge))
            add_line(p, true, "%s = %s;", value_text(p, merge), start);
    }
    flush_lanes(p, false);
    add_line(p, false, "for (;;) {");
    p->depth++;
    const IrInst *branch = guarded_body(loop), *repeat = loop->regions[0].last;
    print_until(p, &loop->regions[0], branch ? branch : repeat);
    const char *condition = value_text(p, repeat_condition(loop));
    if (branch) {
        flush_lanes(p, false);
        add_line(p, false, "if (!(%s)) {", condition);
        p->depth++;
        finish_iteration(p, loop, branch, 1);
        add_line(p, false, "break;");
        p->depth--;
        add_line(p, false, "}");
        print_until(p, &branch->regions[0], branch->regions[0].last);
        finish_iteration(p, loop, branch, 0);
    } else {
        const char *again = unique_name(p, "again");
        add_line(p, false, "_Bool %s = %s;", again, condition);
        set_merges(p, loop, repeat->operands);
        add_line(p, false, "if (!%s) break;", again);
    }
    p->depth--;
    add_line(p, false, "}");
}

static void print_statement(Printer *p, const IrInst *inst) {
    const Printing *value = printing(p, inst);
    bool wide = is_wide(inst);
    if (ends_run(inst))
        flush_lanes(p, false);
    const char *text = expression_text(p, inst);
    if (!value->uses) {
        add_line(p, wide,
                 inst->opcode == IR_LOAD || inst->opcode == IR_APPLY ? "(void)(%s);" : "%s;", text);
    } else if (value->is_array) {
        add_line(p, false, "%s;", declared(p, inst, inst->c_type, true, ""));
        add_line(p, true, "%s = %s;", value_text(p, inst), text);
    } else {
        add_line(p, wide, "%s = %s;", declared(p, inst, inst->c_type, false, ""), text);
    }
    if (ends_run(inst))
        flush_lanes(p, inst->opcode == IR_POP);
}

static void print_until(Printer *p, const IrRegion *region, const IrInst *end) {
    for (const IrInst *inst = region->first; inst != end; inst = inst->next) {
        if (inst->opcode == IR_LOCAL) {
            const char *count = inst->operand_count ? value_text(p, inst->operands[0]) : NULL;
            add_line(p, false, "%s;",
                     declared(p, inst, inst->c_type->inner, is_wide(inst),
                              count ? format_text("[%s > 0 ? %s : 1]", count, count) : ""));
        }
        if (printing(p, inst)->is_folded || printing(p, inst)->alias)
            continue;
        if (inst->location.line && inst->location.line != p->line && !is_wide(inst) &&
            !is_jump(inst))
            add_line(p, false, "/* line %d */", p->line = inst->location.line);
        if (inst->opcode == IR_IF) {
            print_branch(p, inst);
        } else if (inst->opcode == IR_LOOP) {
            print_loop(p, inst);
        } else if (inst->opcode != IR_EXIT) {
            print_statement(p, inst);
        } else if (inst->target) {
            set_merges(p, inst->target, inst->operands);
        } else {
            flush_lanes(p, false);
            if (inst->operand_count)
                add_line(p, false, "return %s;", value_text(p, inst->operands[0]));
        }
    }
}

Printed print_function(Output *out, const Symbol *function) {
    const IrFunction *f = function->body;
    Printer p = {
        .out = out, .function = function, .values = SCRATCH(Printing, f->inst_count), .width = 1};
    bool is_derived = function->role == ROLE_DERIVED;
    Text list = {0};
    text_add(&list, "%s", is_derived ? "cotan_tape *tape" : "");
    for (int i = 0; i < f->parameters.count; i++) {
        const IrInst *parameter = f->parameters.items[i];
        const CType *type = parameter->c_type;
        if (is_wide(parameter)) {
            printing(&p, parameter)->is_array = true;
            p.width = parameter->type.lanes;
            type = c_pointer(c_qualified(type, true, false));
        }
        text_add(&list, "%s%s", list.length ? ", " : "",
                 declaration(&out->types, type, variable_name(&p, parameter)));
    }
    text_add(&list, "%s",
             !is_derived && function->type->is_variadic ? ", ..."
             : list.length                              ? ""
                                                        : "void");
    count_uses(&p, &f->body);
    choose_folds(&p, &f->body);
    if (p.width == ANY_WIDTH)
        text_add(&p.body, "    const int directions = tape->width;\n");
    print_nested(&p, &f->body);
    const IrInst *last = f->body.last;
    const CType *result = last && last->opcode == IR_EXIT && last->operand_count
                              ? last->operands[0]->c_type
                              : &c_void;
    return (Printed){declaration(&out->types, result, format_text(NAME_MARK "(%s)", list.chars)),
                     text_of(&p.body)};
}
