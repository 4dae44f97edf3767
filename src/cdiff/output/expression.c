/* Expressions and simple statements. */
#include "cdiff/core/maths.h"
#include "cdiff/output/printer.h"

#include <math.h>
#include <stdlib.h>

static const char *real_text(double value, const CType *type) {
    if (!isfinite(value))
        return format_text("(%s(%s)%s)", signbit(value) ? "-" : "", type->name,
                           isnan(value) ? "NAN" : "INFINITY");
    const char *digits = NULL;
    for (int precision = type == &c_float ? 6 : 15; precision <= 17; precision++) {
        digits = format_text("%.*g", precision, value);
        if (type == &c_float ? strtof(digits, NULL) == value : strtod(digits, NULL) == value)
            break;
    }
    /* A long double gets the double's value, not that of its digits. */
    const char *cast = type == &c_long_double ? "(long double)" : "";
    return format_text(*cast || signbit(value) ? "(%s%s%s%s)" : "%s%s%s%s", cast, digits,
                       strpbrk(digits, ".e") ? "" : ".0", type == &c_float ? "f" : "");
}

static const char *constant_text(Printer *p, const IrInst *constant) {
    const CType *type = constant->c_type;
    long long value = constant->constant.i64;
    if (constant->name || type->kind == C_REAL)
        return constant->name ? constant->name : real_text(constant->constant.f64, type);
    if (type->kind == C_POINTER)
        return "NULL";
    if (type->bytes > 8)
        return format_text("((%s)%lldLL)", type_text(p, type), value);
    const char *length = type->bytes <= 4 ? "" : strstr(type->name, "long long") ? "LL" : "L";
    if (!type->is_signed && type->bytes >= 4)
        return format_text("%lluU%s", (unsigned long long)value, length);
    if (value == (type->bytes == 8 ? INT64_MIN : INT32_MIN))
        return format_text("(%lld%s - 1)", value + 1, length);
    return format_text(value < 0 ? "(%lld%s)" : "%lld%s", value, length);
}

static const IrInst *resolved(const Printer *p, const IrInst *inst) {
    while (printing(p, inst)->alias)
        inst = printing(p, inst)->alias;
    return inst;
}

static bool is_inline(const Printer *p, const IrInst *inst) {
    return inst->opcode != IR_CONSTANT && (p->folds_all || printing(p, inst)->is_folded);
}

const char *value_text(Printer *p, const IrInst *inst) {
    inst = resolved(p, inst);
    if (inst->opcode == IR_CONSTANT)
        return constant_text(p, inst);
    if (is_inline(p, inst))
        return expression_text(p, inst);
    const char *name = variable_name(p, inst);
    return printing(p, inst)->is_array ? format_text("%s[lane]", name) : name;
}

/* In parentheses, unless it is a name or a literal followed only by postfix operators. */
static const char *tight(const char *text) {
    int depth = 0;
    if (*text == '"' || (*text && text[1] == '"'))
        return text;
    for (const char *at = text; *at; at++) {
        bool is_arrow = starts_with(at, "->");
        bool after_cast =
            at > text && depth == 0 && at[-1] == ')' && !strchr("[.", *at) && !is_arrow;
        if (*at == '"' || after_cast ||
            (depth == 0 && !is_arrow && !strchr(NAME_CHARACTERS "([.", *at)))
            return format_text("(%s)", text);
        depth += (strchr("([", *at) != NULL) - (strchr(")]", *at) != NULL);
        at += is_arrow;
    }
    return text;
}

static const char *operand(Printer *p, const IrInst *inst, int i) {
    return tight(value_text(p, inst->operands[i]));
}

static bool is_decay(const IrInst *inst) {
    const CType *from = is_cast(inst) && is_pointer(inst) && is_pointer(inst->operands[0])
                            ? inst->operands[0]->c_type->inner
                            : NULL;
    return from && from->kind == C_ARRAY && from->inner == inst->c_type->inner;
}

static const char *place_text(Printer *p, const IrInst *address);

/* For a pointer that is known not to be null. */
static const char *sure_pointer(Printer *p, const IrInst *pointer) {
    pointer = resolved(p, pointer);
    if (pointer->opcode == IR_CONSTANT)
        return format_text("((%s)0)", type_text(p, pointer->c_type));
    if (!is_inline(p, pointer))
        return value_text(p, pointer);
    /* The lanes of a shadow may be interlaced, and then its indices pass the array type's bound. */
    if (is_decay(pointer) && !is_wide(pointer))
        return tight(place_text(p, pointer->operands[0]));
    if (is_cast(pointer) && is_pointer(pointer->operands[0]))
        return format_text("((%s)%s)", type_text(p, pointer->c_type),
                           sure_pointer(p, pointer->operands[0]));
    bool is_place = pointer->opcode == IR_FIELD || pointer->opcode == IR_OFFSET;
    return is_place ? format_text("(&%s)", place_text(p, pointer)) : tight(value_text(p, pointer));
}

static const char *retyped(Printer *p, const char *place, const CType *declared,
                           const IrInst *address) {
    return declared == address->c_type->inner
               ? place
               : format_text("*(%s)&%s", type_text(p, address->c_type), place);
}

static const char *symbol_place(Printer *p, const IrInst *address) {
    Symbol *symbol = address->symbol;
    const char *name = symbol_name(p->out, symbol);
    if (symbol->primal)
        return is_wide(address) ? format_text("%s[lane]", name) : name;
    bool is_ours = symbol->kind == SYMBOL_OBJECT && symbol->definition &&
                   (symbol->is_private || p->out->is_whole_file);
    if (symbol->kind != SYMBOL_OBJECT)
        return name;
    return retyped(p, name, is_ours ? stored_type(symbol) : symbol->type, address);
}

static const char *member_place(Printer *p, const IrInst *address) {
    const IrInst *base = resolved(p, address->operands[0]);
    const CField *field = address->field;
    const CRecord *record = base->c_type->inner->record;
    bool is_system = record->system_header && record->spelling;
    if (is_system &&
        (field->is_anonymous || (field->type->record && !field->type->record->spelling)))
        return format_text("*(%s)((char *)%s + %lld)", type_text(p, address->c_type),
                           sure_pointer(p, base), (long long)field->bit_offset / 8);

    bool is_indirect = !is_inline(p, base) || is_cast(base);
    const char *text = is_indirect ? format_text("%s->%s", sure_pointer(p, base), field->name)
                                   : format_text("%s.%s", tight(place_text(p, base)), field->name);
    return is_system ? retyped(p, text, field->type, address) : text;
}

/* The lvalue that an instruction computes the address of. */
static const char *own_place(Printer *p, const IrInst *address) {
    switch (address->opcode) {
    case IR_LOCAL:
        return format_text("%s%s%s", variable_name(p, address), is_wide(address) ? "[lane]" : "",
                           address->operand_count ? "[0]" : "");
    case IR_ADDRESS:
        return symbol_place(p, address);
    case IR_FIELD:
        return member_place(p, address);
    case IR_OFFSET:
        return format_text("%s[%s]", sure_pointer(p, address->operands[0]),
                           value_text(p, address->operands[1]));
    default:
        return format_text("*%s", sure_pointer(p, address));
    }
}

static const char *place_text(Printer *p, const IrInst *address) {
    address = resolved(p, address);
    return is_inline(p, address) ? own_place(p, address)
                                 : format_text("*%s", sure_pointer(p, address));
}

/* The pointer that is null exactly if this one is. */
static const char *guard_text(Printer *p, const IrInst *pointer) {
    pointer = resolved(p, pointer);
    bool is_derived =
        is_inline(p, pointer) && (pointer->opcode == IR_FIELD || pointer->opcode == IR_OFFSET ||
                                  (is_cast(pointer) && is_pointer(pointer->operands[0])));
    if (pointer->opcode == IR_LOCAL || pointer->opcode == IR_ADDRESS)
        return "1";
    return is_derived ? guard_text(p, pointer->operands[0]) : tight(value_text(p, pointer));
}

static const char *accessed(Printer *p, const IrInst *access) {
    const IrInst *address = access->operands[0];
    bool is_bits = address->opcode == IR_FIELD && address->field->bit_width >= 0;
    if (!(access->flags & IR_VOLATILE) || is_bits)
        return place_text(p, address);
    return format_text("*(%s)%s",
                       type_text(p, c_pointer(c_qualified(address->c_type->inner, false, true))),
                       sure_pointer(p, address));
}

static const char *argument_list(Printer *p, const IrInst *inst, int first) {
    Text list = {0};
    for (int i = first; i < inst->operand_count; i++)
        text_add(&list, "%s%s", i > first ? ", " : "", value_text(p, inst->operands[i]));
    return text_of(&list);
}

static const char *applied(Printer *p, const IrInst *inst) {
    const char *infix = scalar_rules[inst->op].infix;
    bool is_logic = inst->c_type == &c_bool;
    if (is_decay(inst) && is_inline(p, inst->operands[0]) &&
        !(inst->operands[0]->flags & IR_NULLABLE))
        return place_text(p, inst->operands[0]);
    if (inst->op == OP_CAST) {
        /* By way of an integer of a pointer's size. */
        bool changes_kind = is_pointer(inst) != is_pointer(inst->operands[0]);
        return format_text("(%s)%s%s", type_text(p, inst->c_type), changes_kind ? "(size_t)" : "",
                           operand(p, inst, 0));
    }
    if (inst->op == OP_WHERE)
        return format_text("%s ? %s : %s", operand(p, inst, 0), operand(p, inst, 1),
                           operand(p, inst, 2));
    if (inst->op == OP_BESSEL_J || inst->op == OP_BESSEL_Y)
        return format_text("%s((int)%s, %s)", math_name(p->out, inst->op, inst->c_type, false),
                           operand(p, inst, 0), value_text(p, inst->operands[1]));
    if (!infix)
        return format_text(
            "%s%s(%s)", inst->op == OP_POLYGAMMA ? format_text("(%s)", inst->c_type->name) : "",
            math_name(p->out, inst->op, inst->c_type, false), argument_list(p, inst, 0));
    if (inst->operand_count == 1)
        return format_text("%s%s", inst->op == OP_NOT && !is_logic ? "~" : infix,
                           operand(p, inst, 0));
    return format_text("%s %s%s %s", operand(p, inst, 0), infix,
                       is_logic && (inst->op == OP_AND || inst->op == OP_OR) ? infix : "",
                       operand(p, inst, 1));
}

static const char *complex_part_text(Printer *p, const IrInst *inst) {
    const CType *part = inst->c_type;
    const char *numbers[2] = {"", ""};
    for (int i = 0; 2 * i < inst->operand_count; i++)
        numbers[i] = format_text("%s((%s){%s, %s})", complex_helper(p->out, "join", part),
                                 type_text(p, c_plain(c_complex(part))),
                                 value_text(p, inst->operands[2 * i]),
                                 value_text(p, inst->operands[2 * i + 1]));
    const char *value = inst->op == OP_DIV
                            ? format_text("%s / %s", numbers[0], numbers[1])
                            : format_text("%s(%s%s%s)", math_name(p->out, inst->op, part, true),
                                          numbers[0], *numbers[1] ? ", " : "", numbers[1]);
    return format_text("%s(%s).%s", complex_helper(p->out, "split", part), value,
                       inst->position ? "im" : "re");
}

static const char *passed_to_c(Printer *p, const IrInst *argument, const CType *type) {
    if (type && type->kind == C_RECORD)
        return outward(p->out, type, place_text(p, argument));
    const char *text = value_text(p, argument);
    bool needs_cast =
        type && type->kind == C_POINTER && !c_is_variable_array(type->inner) &&
        (type->inner->kind == C_ARRAY ? type->inner : c_qualified(type->inner, false, false)) !=
            c_plain(type->inner);
    return needs_cast ? format_text("(%s)%s", type_text(p, type), tight(text)) : text;
}

static const char *c_call(Printer *p, const IrInst *call) {
    const CType *signature = call->signature;
    bool is_indirect = !call->symbol || call->symbol->role == ROLE_DISPATCH;
    const char *callee = is_indirect ? operand(p, call, 0) : symbol_name(p->out, call->symbol);
    if (!signature)
        return format_text("%s(%s)", callee, argument_list(p, call, 0));
    int first = is_indirect + returns_in_memory(signature);
    Text list = {0};
    for (int i = first; i < call->operand_count; i++)
        text_add(&list, "%s%s", i > first ? ", " : "",
                 passed_to_c(p, call->operands[i], signature->parameters[i - first]));
    const char *text = format_text("%s(%s)", callee, text_of(&list));
    const CType *result = signature->inner;
    if (result->is_native)
        text = format_text("%s(%s)", complex_helper(p->out, "split", c_complex_part(result)), text);
    if (returns_in_memory(signature))
        return format_text("%s = %s", place_text(p, call->operands[first - 1]), text);
    return result->kind == C_POINTER && result != call->c_type && printing(p, call)->uses
               ? format_text("(%s)%s", type_text(p, call->c_type), text)
               : text;
}

static const char *call_text(Printer *p, const IrInst *call) {
    Symbol *callee = call->symbol;
    Role role = callee ? callee->role : ROLE_ORDINARY;
    if (role == ROLE_DERIVED || role == ROLE_RUNTIME) {
        p->out->uses_tape |= role == ROLE_RUNTIME && !same_text(callee->name, "cotan_has_failed");
        Text list = {0};
        for (int i = 0; i < call->operand_count; i++) {
            const IrInst *argument = call->operands[i];
            text_add(&list, ", %s",
                     argument->opcode == IR_SPLAT ? variable_name(p, argument)
                                                  : value_text(p, argument));
        }
        return format_text("%s(tape%s)",
                           role == ROLE_DERIVED ? derived_name(p->out, callee) : callee->name,
                           text_of(&list));
    }
    if (role == ROLE_VA_START || role == ROLE_VA_ARG) {
        const IrFunction *f = p->function->body;
        return format_text(
            "%s(%s, %s)", symbol_name(p->out, callee), value_text(p, call->operands[0]),
            role == ROLE_VA_ARG ? type_text(p, call->c_type)
                                : variable_name(p, f->parameters.items[f->parameters.count - 1]));
    }
    if (callee && callee->body && role != ROLE_DISPATCH)
        return format_text("%s(%s)", copy_name(p->out, callee), argument_list(p, call, 0));
    return c_call(p, call);
}

static const char *bulk_text(Printer *p, const IrInst *inst) {
    const IrInst *to = inst->operands[0], *from = inst->operands[1], *bytes = inst->operands[2];
    bool is_copy = inst->opcode == IR_COPY;
    const char *target = sure_pointer(p, to), *size = value_text(p, bytes);
    const char *text =
        format_text("%s(%s, %s, %s)",
                    !is_copy                    ? "memset"
                    : inst->flags & IR_OVERLAPS ? "memmove"
                                                : "memcpy",
                    target, is_copy ? sure_pointer(p, from) : value_text(p, from), size);
    if (is_copy && to->c_type == from->c_type && to->c_type->inner->kind == C_RECORD)
        text = format_text("%s = %s", place_text(p, to), place_text(p, from));
    if (!(inst->flags & IR_NULLABLE))
        return text;
    if (is_copy)
        text = format_text("{ if (%s) %s; else memset(%s, 0, %s); }", guard_text(p, from), text,
                           target, size);
    return format_text("if (%s) %s", guard_text(p, to), text);
}

static const char *tape_text(Printer *p, const IrInst *inst) {
    const CType *type = inst->opcode == IR_PUSH ? inst->operands[0]->c_type : inst->c_type;
    const char *stack = type->kind == C_POINTER   ? (inst->flags & IR_SHADOW ? "shadow" : "pointer")
                        : type->kind == C_INTEGER ? "integer"
                        : type == &c_long_double  ? "wide"
                                                  : "real";
    if (type->kind == C_INTEGER && type->bytes > 8)
        refuse(p->function->location,
               "a 128-bit integer would have to be taped; use 64-bit integers in "
               "active code");
    p->out->uses_tape = true;
    if (inst->opcode == IR_PUSH)
        return format_text("cotan_push_%s(tape, %s)", stack, value_text(p, inst->operands[0]));
    return format_text("%scotan_pop_%s(tape)",
                       type == &c_double ? "" : format_text("(%s)", type_text(p, type)), stack);
}

const char *expression_text(Printer *p, const IrInst *inst) {
    bool is_nullable = inst->flags & IR_NULLABLE;
    const char *text;
    switch (inst->opcode) {
    case IR_APPLY:
        return applied(p, inst);
    case IR_COMPLEX:
        return complex_part_text(p, inst);
    case IR_CALL:
        return call_text(p, inst);
    case IR_COPY:
    case IR_FILL:
        return bulk_text(p, inst);
    case IR_PUSH:
    case IR_POP:
        return tape_text(p, inst);
    case IR_LANE:
        return inst->position ? "directions" : is_wide(inst) ? "lane" : "0";
    case IR_SHUFFLE:
        return format_text(p->width == ANY_WIDTH ? "directions ? %s[0] : 0" : "%s[0]",
                           variable_name(p, inst->operands[0]));
    case IR_SPLAT:
    case IR_LINEAR:
        return value_text(p, inst->operands[0]);
    case IR_STORE:
        text = format_text("%s = %s", accessed(p, inst), value_text(p, inst->operands[1]));
        return is_nullable ? format_text("if (%s) %s", guard_text(p, inst->operands[0]), text)
                           : text;
    case IR_LOAD:
        text = accessed(p, inst);
        /* A narrow bit-field is promoted by its width, not by its type. */
        if (inst->operands[0]->opcode == IR_FIELD && inst->operands[0]->field->bit_width >= 0)
            text = format_text("(%s)%s", type_text(p, inst->c_type), tight(text));
        break;
    default:
        text = own_place(p, inst);
        text = *text == '*' ? text + 1 : format_text("&%s", text);
    }
    return is_nullable ? format_text("%s ? %s : 0", guard_text(p, inst->operands[0]), text) : text;
}

static const char *designator(const IrInst *address) {
    if (address->opcode == IR_FIELD)
        return format_text("%s.%s", designator(address->operands[0]), address->field->name);
    if (address->opcode == IR_OFFSET)
        return format_text("%s[%lld]", designator(address->operands[0]->operands[0]),
                           (long long)address->operands[1]->constant.i64);
    return is_cast(address) ? format_text("%s[0]", designator(address->operands[0])) : "";
}

const char *print_initializer(Output *out, const Symbol *object) {
    Printer p = {.out = out, .function = object, .folds_all = true};
    p.values = SCRATCH(Printing, object->body->inst_count);
    for (const IrInst *inst = object->body->body.first; inst; inst = inst->next) {
        bool is_string = inst->opcode == IR_COPY && inst->operands[1]->opcode == IR_ADDRESS &&
                         inst->operands[1]->symbol->kind == SYMBOL_STRING;
        if (inst->opcode == IR_LOAD || inst->opcode == IR_CALL || inst->opcode == IR_COMPLEX ||
            ir_is_construct(inst) || (inst->opcode == IR_COPY && !is_string))
            refuse(inst->location,
                   "cannot copy the initializer of %s; write it with plain constants",
                   object->name);
        if (inst->opcode != IR_STORE && !is_string)
            continue;
        const char *part = designator(inst->operands[0]);
        const char *value =
            is_string ? inst->operands[1]->symbol->name : value_text(&p, inst->operands[1]);
        if (!*part)
            return format_text(" = %s", value);
        text_add(&p.body, "    %s = %s,\n", part, value);
    }
    return p.body.length ? format_text(" = {\n%s}", p.body.chars) : "";
}
