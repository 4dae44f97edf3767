/* C's conversions, accesses and arithmetic, on values. */
#include "cdiff/front/lower.h"

Value scalar(IrInst *inst) { return (Value){inst, NULL, inst->c_type}; }

Lvalue pointee(Value pointer) { return (Lvalue){NULL, pointer.re, pointer.type->inner}; }

Lvalue member(Lowering *l, Lvalue record, const CField *field) {
    const CType *type =
        record.type->is_volatile ? c_qualified(field->type, false, true) : field->type;
    return (Lvalue){NULL, build_field(l->f, record.address, field), type};
}

static Lvalue complex_part(Lowering *l, Lvalue number, int part) {
    return member(l, number, &number.type->record->fields.items[part]);
}

static void check_supported(Lowering *l, const CType *type) {
    if (type->kind == C_ALIEN)
        give_up(l,
                "the type %s is not supported; use float, double, long double or their complex "
                "types",
                type->name);
}

Value load(Lowering *l, Lvalue source) {
    const CType *type = source.type;
    check_supported(l, type);
    if (source.variable)
        return (Value){build_get(l->f, source.variable), NULL, type};
    if (type->kind == C_ARRAY || type->kind == C_FUNCTION)
        return (Value){build_cast(l->f, source.address, c_decayed(type)), NULL, c_decayed(type)};
    if (c_complex_part(type))
        return (Value){load(l, complex_part(l, source, 0)).re,
                       load(l, complex_part(l, source, 1)).re, type};
    if (type->kind == C_RECORD || type->kind == C_VOID)
        return (Value){source.address, NULL, type};
    IrInst *inst = build_load(l->f, source.address);
    inst->flags |= type->is_volatile ? IR_VOLATILE : 0;
    return (Value){inst, NULL, type};
}

Value store(Lowering *l, Lvalue target, Value value) {
    value = convert(l, value, target.type);
    if (target.variable) {
        build_set(l->f, target.variable, value.re);
    } else if (value.im) {
        store(l, complex_part(l, target, 0), scalar(value.re));
        store(l, complex_part(l, target, 1), scalar(value.im));
    } else if (target.type->kind == C_RECORD) {
        build_copy(l->f, target.address, value.re,
                   build_integer(l->f, &c_size, c_bytes(target.type)));
    } else {
        IrInst *inst = build_store(l->f, target.address, value.re);
        inst->flags |= target.type->is_volatile ? IR_VOLATILE : 0;
        if (target.address->opcode == IR_FIELD && target.address->field->bit_width >= 0)
            return load(l, target);
    }
    return value;
}

IrInst *truth(Lowering *l, Value value) {
    IrInst *holds = build_cast(l->f, value.re, &c_bool);
    return value.im ? build_op(l->f, OP_OR, holds, build_cast(l->f, value.im, &c_bool)) : holds;
}

Value convert(Lowering *l, Value value, const CType *type) {
    IrFunction *f = l->f;
    check_supported(l, type);
    const CType *part = c_complex_part(type);
    if (type->kind == C_VOID)
        return (Value){.type = type};
    bool from_struct = value.type->kind == C_RECORD && !value.im;
    if (!value.re || from_struct != (type->kind == C_RECORD && !part))
        give_up(l, "this conversion is not supported; build the value by assignment, and declare "
                   "each function before its use");
    if (part)
        return (Value){build_cast(f, value.re, part),
                       value.im ? build_cast(f, value.im, part) : build_zero(f, part), type};
    if (c_plain(type) == &c_bool)
        return (Value){truth(l, value), NULL, type};
    return (Value){build_cast(f, value.re, from_struct ? c_pointer(type) : type), NULL, type};
}

static Value pointer_arithmetic(Lowering *l, ScalarOp op, Value a, Value b) {
    IrFunction *f = l->f;
    if (a.type->kind != C_POINTER)
        return pointer_arithmetic(l, op, convert(l, a, b.type), b);
    if (scalar_rules[op].result == RESULT_BOOL)
        return scalar(build_op(f, op, a.re, build_cast(f, b.re, a.type)));
    const CType *element = a.type->inner, *bytes = c_pointer(&c_char);
    if (b.type->kind == C_POINTER) {
        IrInst *ends[] = {build_cast(f, a.re, bytes), build_cast(f, b.re, bytes)};
        IrInst *distance = build(f, IR_APPLY, &c_long, 2, ends);
        distance->op = OP_SUB;
        return scalar(build_op(f, OP_DIV, distance, lower_size(l, element)));
    }
    IrInst *count = b.re;
    if (op == OP_SUB)
        count = build_op(f, OP_NEG, build_cast(f, count, &c_long), NULL);
    if (c_is_variable_array(element))
        count =
            build_op(f, OP_MUL, build_cast(f, count, &c_long),
                     build_op_with(f, OP_DIV, lower_size(l, element), c_bytes(c_plain(element))));
    IrInst *base = element->kind == C_VOID ? build_cast(f, a.re, bytes) : a.re;
    return (Value){build_cast(f, build_offset(f, base, count), a.type), NULL, a.type};
}

Value arithmetic(Lowering *l, ScalarOp op, Value a, Value b) {
    IrFunction *f = l->f;
    if (op == OP_ADD && b.type->kind == C_POINTER)
        return pointer_arithmetic(l, op, b, a);
    if (a.type->kind == C_POINTER || b.type->kind == C_POINTER)
        return pointer_arithmetic(l, op, a, b);
    bool shifts = op == OP_C_LEFT_SHIFT || op == OP_C_RIGHT_SHIFT;
    const CType *type = c_common(a.re->c_type, shifts ? &c_int : b.re->c_type);
    if (!a.im && !b.im)
        return scalar(
            build_op(f, op, build_cast(f, a.re, type), shifts ? b.re : build_cast(f, b.re, type)));
    Value z = convert(l, a, c_complex(type)), w = convert(l, b, c_complex(type));
    if (scalar_rules[op].result == RESULT_BOOL)
        return scalar(build_op(f, op == OP_EQUAL ? OP_AND : OP_OR, build_op(f, op, z.re, w.re),
                               build_op(f, op, z.im, w.im)));
    Complex result = build_complex_op(f, op, (Complex){z.re, a.im ? z.im : NULL},
                                      (Complex){w.re, b.im ? w.im : NULL});
    return (Value){result.re, result.im, z.type};
}

Choice choice_open(Lowering *l, const CType *type) {
    const CType *part = c_complex_part(type);
    const CType *held = part ? part : type->kind == C_RECORD ? c_pointer(type) : type;
    Variable *parts[2] = {0};
    for (int i = 0; i < (part ? 2 : type->kind != C_VOID); i++) {
        parts[i] = new_variable(NULL, held, 1);
        build_declare(l->f, parts[i], build_zero(l->f, held));
    }
    return (Choice){parts[0], parts[1], type};
}

void choice_give(Lowering *l, Choice choice, Value value) {
    value = convert(l, value, choice.type);
    if (choice.re)
        build_set(l->f, choice.re, value.re);
    if (choice.im)
        build_set(l->f, choice.im, value.im);
}

Value choice_take(Lowering *l, Choice choice) {
    return (Value){choice.re ? build_get(l->f, choice.re) : NULL,
                   choice.im ? build_get(l->f, choice.im) : NULL, choice.type};
}
