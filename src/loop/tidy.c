/* The passes that clean up: ir_sweep, ir_share and ir_contract. */
#include "base/key.h"
#include "loop/passes.h"

typedef VECTOR(IrInst *) InstList;

static void resolve_operands(IrInst *inst) {
    for (int i = 0; i < inst->operand_count; i++)
        while (inst->operands[i]->replacement)
            inst->operands[i] = inst->operands[i]->replacement;
}

static void collect(void *list, IrInst *inst) {
    resolve_operands(inst);
    inst->uses = 0;
    for (int i = 0; i < inst->operand_count; i++)
        inst->operands[i]->uses = 0;
    PUSH(*(InstList *)list, inst);
}

static bool is_needed(const IrInst *inst) {
    return inst->uses > 0 || inst->opcode == IR_STORE || inst->opcode >= IR_BLOCK ||
           (inst->opcode == IR_CALL && inst->effect == IR_WRITES);
}

static bool keep_needed(IrFunction *function, IrInst *inst, void *unused) {
    (void)function, (void)unused;
    return is_needed(inst);
}

void ir_sweep(IrFunction *function) {
    InstList all = {0};
    ir_walk(&function->body, collect, &all);
    for (int n = all.count - 1; n >= 0; n--)
        for (int i = 0; i < all.items[n]->operand_count && is_needed(all.items[n]); i++)
            all.items[n]->operands[i]->uses++;
    ir_rewrite(function, keep_needed, NULL);
}

typedef struct {
    Table known;
    InstList values; /* NULL once out of sight */
} Sharing;

static Digest describe(const IrInst *inst) {
    int64_t words[2 + 2 * MOST_OPERANDS] = {inst->op, inst->type.dtype * 256 + inst->type.lanes};
    for (int i = 0; i < inst->operand_count; i++) {
        const IrInst *operand = inst->operands[i];
        bool is_constant = operand->opcode == IR_CONSTANT;
        words[2 + 2 * i] = is_constant ? -1 - (int64_t)operand->type.dtype : operand->id;
        words[3 + 2 * i] = is_constant ? operand->constant.i64 : 0;
    }
    return digest_of(words, sizeof words);
}

static void share_in(Sharing *sharing, const IrRegion *region) {
    VECTOR(int) defined = {0};
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        resolve_operands(inst);
        for (int i = 0; i < 2 && ir_is_construct(inst); i++)
            share_in(sharing, &inst->regions[i]);
        if (inst->opcode != IR_APPLY)
            continue;
        int index = table_intern(&sharing->known, describe(inst), sharing->values.count);
        if (index == sharing->values.count)
            PUSH(sharing->values, NULL);
        inst->replacement = sharing->values.items[index];
        if (!inst->replacement) {
            sharing->values.items[index] = inst;
            PUSH(defined, index);
        }
    }
    for (int i = 0; i < defined.count; i++)
        sharing->values.items[defined.items[i]] = NULL;
}

void ir_share(IrFunction *function) {
    share_in(&(Sharing){0}, &function->body);
    ir_sweep(function);
}

static bool is_lone_product(const IrInst *inst) {
    return inst->opcode == IR_APPLY && inst->op == OP_MUL && inst->uses == 1;
}

static void contract_sum(IrFunction *function, IrInst *sum) {
    int side = is_lone_product(sum->operands[0]) ? 0 : 1;
    const IrInst *product = sum->operands[side];
    if (!is_lone_product(product))
        return;
    IrInst *operands[] = {product->operands[0], product->operands[1], sum->operands[1 - side]};
    if (sum->op == OP_SUB) {
        IrInst **negated = side == 0 ? &operands[2] : &operands[0];
        *negated = ir_apply(function, OP_NEG, *negated, NULL, NULL);
    }
    sum->op = OP_FMA;
    sum->operand_count = 3;
    sum->operands = SCRATCH_COPY(IrInst *, operands, 3);
}

static bool contract_inst(IrFunction *function, IrInst *inst, void *unused) {
    (void)unused;
    if (inst->opcode == IR_APPLY && (inst->op == OP_ADD || inst->op == OP_SUB) &&
        dtype_is(inst->type.dtype, KIND_FLOAT))
        contract_sum(function, inst);
    return true;
}

void ir_contract(IrFunction *function) {
    ir_sweep(function);
    if (function->target->has_fma) {
        ir_rewrite(function, contract_inst, NULL);
        ir_sweep(function);
    }
}

void ir_finish(IrFunction *function) {
    ir_expand(function, false);
    ir_share(function);
    ir_contract(function);
}
