/* A build tool: writes a target's ElementKernels as C, through the same IR as ct_compile.
 *
 *     generate TARGET OUT.c */
#include "cpu/lower.h"
#include "loop/convert.h"
#include "loop/emit.h"
#include "loop/passes.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const Target *target;
    CFile file;
    Text table;
} Generator;

static IrFunction *map_function(const Target *target, ScalarOp op, ct_dtype from, ct_dtype to) {
    IrFunction *function = ir_function(target);
    IrInst *pointers[1 + MOST_OPERANDS], *masks[MOST_OPERANDS], *operands[MOST_OPERANDS] = {0};
    for (int k = 0; k <= MOST_OPERANDS; k++)
        pointers[k] = ir_parameter(function, IR_POINTER_TYPE);
    IrInst *count = ir_parameter(function, ir_number(CT_I64, 1));
    IrInst *uniform = ir_parameter(function, ir_number(CT_I64, 1));
    for (int k = 0; k < MOST_OPERANDS; k++) {
        IrInst *flags = ir_apply(function, OP_C_RIGHT_SHIFT, uniform, ir_index(function, k), NULL);
        IrInst *flag = ir_apply(function, OP_AND, flags, ir_index(function, 1), NULL);
        masks[k] = ir_apply(function, OP_SUB, flag, ir_index(function, 1), NULL);
    }
    function->mask_bytes = (int)MAX(dtype_bytes(from), dtype_bytes(to));
    if (dtype_is(from, KIND_HALF) || dtype_is(to, KIND_HALF))
        function->mask_bytes = MAX(function->mask_bytes, 4);
    int lanes = target_lanes(target, function->mask_bytes);
    /* Two vectors an iteration where the loop's own instructions would otherwise dominate. */
    int copies = dtype_is(from, KIND_FLOAT) && op_cost(op) < 4 && lanes < MOST_LANES ? 2 : 1;
    IrInst *loop = ir_for(function, ir_index(function, 0), count, (int64_t)lanes * copies, 0, NULL);
    function->cursor = &loop->regions[0];
    for (int copy = 0; copy < copies; copy++) {
        IrInst *ahead = ir_index(function, (int64_t)copy * lanes);
        for (int k = 0; k < scalar_rules[op].arity && k < MOST_OPERANDS; k++) {
            IrInst *start = ir_apply(function, OP_AND, loop->counter, masks[k], NULL);
            operands[k] =
                ir_load_element(function, ir_number(k < typed_operand(op) ? CT_BOOL : from, lanes),
                                pointers[1 + k], ir_apply(function, OP_ADD, start, ahead, NULL));
        }
        ir_store_element(function, pointers[0],
                         ir_apply(function, OP_ADD, loop->counter, ahead, NULL),
                         lower_op(function, op, to, operands));
    }
    ir_finish(function);
    return function;
}

static IrFunction *fold_function(const Target *target, ScalarOp op, ct_dtype dtype) {
    NestStep steps[] = {{.kind = NEST_LOAD, .dtype = dtype},
                        {.kind = NEST_REDUCE, .op = op, .dtype = dtype, .port = 1}};
    Nest nest = {.rank = 1,
                 .dims = (int64_t[]){INT32_MAX},
                 .rows_vary = true,
                 .port_count = 2,
                 .step_count = 2,
                 .strides = (int64_t[]){1, 0},
                 .steps = steps};
    return lower_nest(&nest, target, true);
}

static void add_kernel(Generator *generator, const IrFunction *function, const char *table,
                       const char *row_name, int row, ct_dtype dtype) {
    const char *name = format_text("%s_%s_%s", table, row_name, dtype_name(dtype));
    emit_function(&generator->file, function, name, false);
    text_add(&generator->table, "    .%s[%d][%d] = %s%s,\n", table, row, dtype,
             strcmp(table, "fold") ? "" : "(NestCode)", name);
}

static void add_kernels_for(Generator *generator, ct_dtype dtype) {
    const Target *target = generator->target;
    for (ScalarOp op = 0; op < OP_COUNT; op++) {
        const char *name = scalar_rules[op].name;
        if (!dtype_is(dtype, scalar_rules[op].kinds))
            continue;
        add_kernel(generator, map_function(target, op, dtype, op_result(op, dtype)), "map", name,
                   (int)op, dtype);
        if (op_reduces(op))
            add_kernel(generator, fold_function(target, op, dtype), "fold", name, (int)op, dtype);
    }
    for (ct_dtype to = 0; to <= CT_F64; to++)
        if (to != dtype)
            add_kernel(generator, map_function(target, OP_CAST, dtype, to), "cast",
                       dtype_name(dtype), (int)dtype, to);
}

static void generate(const char *target_name, const char *path) {
    Generator generator = {0};
    for (int i = 0; i < target_count; i++)
        if (strcmp(targets[i].name, target_name) == 0)
            generator.target = &targets[i];
    if (!generator.target)
        fail("there is no target \"%s\"; see loop/target.c", target_name);
    for (ct_dtype dtype = 0; dtype <= CT_F64; dtype++)
        add_kernels_for(&generator, dtype);
    const char *text = format_text(
        "#include \"cpu/kernels.h\"\n\n%s\nconst ElementKernels elements_%s = {\n%s};\n",
        c_file_text(&generator.file), target_name, text_of(&generator.table));
    FILE *out = fopen(path, "w");
    if (!out || (fputs(text, out) < 0) + (fclose(out) != 0))
        fail("cannot write %s", path);
}

int main(int count, char **arguments) {
    static Guard guard;
    guard_open(&guard, "generate");
    if (setjmp(guard.jump)) {
        const Failure *failure = guard_failure();
        fprintf(stderr, "%s\n", failure ? failure->message : "out of memory");
        return 1;
    }
    if (count != 3)
        fail("expected a target and the file to write");
    generate(arguments[1], arguments[2]);
    guard_close(&guard);
    return 0;
}
