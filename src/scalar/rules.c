#include "scalar/rules.h"

#include <math.h>

enum {
    FLOAT = KIND_FLOAT,
    INTEGER = KIND_INTEGER,
    NUMBER = INTEGER | FLOAT,
    BITS = INTEGER | KIND_BOOL,
    ANY = NUMBER | KIND_BOOL
};

const ScalarRule scalar_rules[OP_COUNT] = {
#define RULE(id, rule_name, rule_arity, rule_kinds, ...) \
    [OP_##id] = {.name = #rule_name, .arity = (rule_arity), .kinds = (rule_kinds), __VA_ARGS__},
#include "scalar/rules.def"
};

ct_dtype op_result(ScalarOp op, ct_dtype operands) {
    switch (scalar_rules[op].result) {
    case RESULT_BOOL:
        return CT_BOOL;
    case RESULT_INTEGER:
        return dtype_with(KIND_SIGNED, dtype_bytes(operands));
    case RESULT_FLOAT:
        return dtype_with(KIND_FLOAT, dtype_bytes(operands));
    default:
        return operands;
    }
}

bool op_reduces(ScalarOp op) {
    return op == OP_ADD || op == OP_MUL || op == OP_MAXIMUM || op == OP_MINIMUM;
}

Element op_identity(ScalarOp op, ct_dtype dtype) {
    return element_from_double(dtype, op == OP_ADD       ? 0
                                      : op == OP_MUL     ? 1
                                      : op == OP_MAXIMUM ? -INFINITY
                                                         : INFINITY);
}
