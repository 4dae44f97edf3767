/* The parts of the loop IR that arrays do not reach: built, written as C, compiled and run. */
#include "support.h"

#undef fail /* cmocka's */
#include "cpu/kernels.h"
#include "cpu/library.h"
#include "loop/emit.h"
#include "loop/passes.h"

#include <string.h>

static Guard guard;
static IrInst *data, *length;
static const char *source;

#define GUARDED() \
    guard_open(&guard, __func__); \
    if (setjmp(guard.jump)) \
    assert_string_equal(guard_failure()->message, "")

/* A function of an array of doubles and its length. */
static IrFunction *begin(void) {
    IrFunction *function = ir_function(cpu_target());
    IrInst *ports = ir_parameter(function, IR_POINTER_TYPE);
    length = ir_parameter(function, ir_number(CT_I64, 1));
    data = ir_load(function, IR_POINTER_TYPE, ports, ir_index(function, 0));
    return function;
}

static void run(IrFunction *function, double *elements, int64_t count) {
    ir_vectorize(function);
    ir_finish(function);
    CFile file = {0};
    emit_function(&file, function, "tested", true);
    Library *library = library_for(source = c_file_text(&file));
    assert_non_null(library);
    library_function(library, "tested")((char *[]){(char *)elements}, count);
}

static IrInst *number(IrFunction *function, double value) {
    return ir_literal(function, ir_number(CT_F64, 1), value);
}
static IrInst *element(IrFunction *function, IrInst *index) {
    return ir_load(function, ir_number(CT_F64, 1), data, index);
}

/* (a, b) = (b, a + b) while a < data[i], for each i; but a negative element ends both loops. */
TEST(exits_cross_several_levels_and_merges_swap_safely) {
    GUARDED();
    IrFunction *f = begin();
    IrInst *block = ir_block(f, 1, (IrType[]){ir_number(CT_F64, 1)});
    ir_store(f, data, ir_index(f, 0), block->merges[0]);
    f->cursor = &block->regions[0];
    IrInst *outer =
        ir_for(f, ir_index(f, 0), length, 1, 2, (IrInst *[]){number(f, 0), number(f, 1)});
    ir_exit(f, block, outer->merges);
    f->cursor = &outer->regions[0];
    IrInst *limit = element(f, outer->counter), *inner = ir_loop(f, 2, outer->merges);
    f->cursor = &inner->regions[0];
    IrInst *a = inner->merges[0], *b = inner->merges[1];
    IrInst *negative = ir_if(f, ir_apply(f, OP_LESS, limit, number(f, 0), NULL), 0, NULL);
    IrInst *below = ir_if(f, ir_apply(f, OP_LESS, a, limit, NULL), 0, NULL);
    f->cursor = &negative->regions[0];
    ir_exit(f, block, (IrInst *[]){ir_apply(f, OP_NEG, b, NULL, NULL)});
    f->cursor = &below->regions[0];
    ir_repeat(f, inner, (IrInst *[]){b, ir_apply(f, OP_ADD, a, b, NULL)});
    f->cursor = &below->regions[1];
    ir_repeat(f, outer, inner->merges);

    double elements[] = {4, 20, -1, 1000};
    run(f, elements, 2);
    assert_true(elements[0] == 21);
    run(f, elements, 4);
    assert_true(elements[0] == -34);
    guard_close(&guard);
}

TEST(a_call_stays_only_if_it_is_used_or_has_an_effect) {
    GUARDED();
    IrFunction *f = begin();
    f->location.line = 42;
    ir_call(f, "cbrt", IR_PURE, ir_number(CT_F64, 1), 1, (IrInst *[]){number(f, 8)});
    ir_call(f, "modf", IR_WRITES, ir_number(CT_F64, 1), 2, (IrInst *[]){number(f, 2.5), data});
    ir_store(f, data, ir_index(f, 1), number(f, 1 / 3.0));
    double elements[2] = {0};
    run(f, elements, 2);
    assert_true(elements[0] == 2 && elements[1] == 1 / 3.0);
    assert_null(strstr(source, "cbrt"));
    assert_non_null(strstr(source, "line 42"));
    guard_close(&guard);
}

/* total += data[i], also storing each running total if `stores`. */
static IrFunction *summing(bool stores) {
    IrFunction *f = begin();
    IrInst *loop = ir_for(f, ir_index(f, 1), length, 1, 1, (IrInst *[]){number(f, 0.5)});
    loop->independent = true;
    ir_store(f, data, ir_index(f, 0), loop->merges[0]);
    f->cursor = &loop->regions[0];
    IrInst *total = ir_apply(f, OP_ADD, loop->merges[0], element(f, loop->counter), NULL);
    if (stores)
        ir_store(f, data, loop->counter, total);
    ir_repeat(f, loop, &total);
    return f;
}

TEST(a_sum_is_reordered_only_if_its_partial_sums_have_no_other_use) {
    GUARDED();
    for (int stores = 0; stores < 2; stores++) {
        double elements[76];
        for (int i = 0; i < LENGTH(elements); i++)
            elements[i] = i;
        run(summing(stores), elements, LENGTH(elements));
        assert_true(elements[0] == 75 * 38 + 0.5 && elements[4] == (stores ? 10.5 : 4));
        assert_int_equal(strstr(source, "vector_size") == NULL, stores);
    }
    guard_close(&guard);
}

TEST(every_rule_parses) {
    GUARDED();
    for (ScalarOp op = 0; op < OP_COUNT; op++)
        for (int i = 0; i < MOST_OPERANDS; i++)
            assert_int_equal(partial_formula(op, i) != NULL,
                             i < scalar_rules[op].arity && scalar_rules[op].partials[i]);
    guard_close(&guard);
}

MAIN(cmocka_unit_test(exits_cross_several_levels_and_merges_swap_safely),
     cmocka_unit_test(a_call_stays_only_if_it_is_used_or_has_an_effect),
     cmocka_unit_test(a_sum_is_reordered_only_if_its_partial_sums_have_no_other_use),
     cmocka_unit_test(every_rule_parses))
