/* The loop IR: typed SSA values in structured regions. It lives in scratch memory.
 *
 * A construct (a block, branch or loop) owns merge values. IR_EXIT and IR_REPEAT set them, and may
 * name any enclosing construct. A loop's merge values are its carried state: each iteration sees
 * the current ones, and the code after the loop sees the last. */
#ifndef COTAN_LOOP_IR_H
#define COTAN_LOOP_IR_H

#include "base/guard.h"
#include "loop/target.h"
#include "scalar/formula.h"

typedef struct {
    enum { IR_NOTHING, IR_NUMBER, IR_POINTER } kind;
    ct_dtype dtype;
    int lanes;
} IrType;

#define IR_POINTER_TYPE ((IrType){IR_POINTER, CT_U64, 1})
static inline IrType ir_number(ct_dtype dtype, int lanes) {
    return (IrType){IR_NUMBER, dtype, lanes};
}

typedef enum {
    IR_PARAMETER,
    IR_CONSTANT,
    IR_MERGE,   /* a value that a construct owns */
    IR_APPLY,   /* a scalar op, lane by lane */
    IR_LOAD,    /* (object, offset in elements [, number of lanes]) */
    IR_STORE,   /* (object, offset in elements, value [, number of lanes]) */
    IR_CALL,    /* an external function */
    IR_SPLAT,   /* (value) in every lane */
    IR_SHUFFLE, /* (vector): lane k is lane k ^ distance; as a scalar, only k = 0 */
    IR_LANES,   /* (count): true in the first `count` lanes */
    /* Ordinary C adds these. Its loads and stores take no offset, and it uses no block or IR_FOR.
     */
    IR_GET,     /* the value of `variable`; gone once variables are promoted */
    IR_SET,     /* (value) for `variable`; likewise */
    IR_RESULT,  /* (merge value of a loop), as the loop left it */
    IR_LOCAL,   /* ([count]): the address of storage that lasts as long as its region */
    IR_ADDRESS, /* of `symbol` */
    IR_FIELD,   /* (pointer): the address of its `field` */
    IR_OFFSET,  /* (pointer, count of elements) */
    IR_COPY,    /* (to, from, bytes) */
    IR_FILL,    /* (to, byte, bytes) */
    IR_COMPLEX, /* (real, imaginary, ...): part `position` of `op` on complex numbers */
    IR_LINEAR,  /* (value, x, partial, ...): the value, with these partials in place of its own */
    IR_MATCHES, /* (pointer): whether it is the function `symbol` */
    IR_LANE,    /* the number of each lane */
    IR_PUSH,    /* (value) onto its tape */
    IR_POP,     /* what `target` pushed */
    IR_BLOCK,
    IR_IF,     /* (condition), with two regions */
    IR_LOOP,   /* (initial values...): runs until an exit */
    IR_FOR,    /* (initial values..., begin, end): its i64 counter is `counter` */
    IR_EXIT,   /* (merge values...): leaves `target`; or returns, if there is none */
    IR_REPEAT, /* (merge values... [, condition]): starts the next iteration of `target`, or
                  leaves it if the condition is false */
} IrOpcode;

typedef enum { IR_PURE, IR_READS, IR_WRITES } IrEffect;

typedef enum {
    IR_VOLATILE = 1,
    IR_NULLABLE = 2,   /* through a null pointer: no access, and a result of zero */
    IR_TANGENT = 4,    /* arithmetic on derivatives, where 0 + x is x */
    IR_DECLARES = 8,   /* an IR_SET whose variable ends with the region */
    IR_OVERLAPS = 16,  /* an IR_COPY */
    IR_SHADOW = 32,    /* a push or pop of a shadow pointer */
    IR_WANTED = 64,    /* a push whose pop is used */
    IR_REMOVABLE = 128 /* a call that has no effect */
} IrFlag;

typedef struct IrInst IrInst;

typedef struct {
    IrInst *first, *last;
} IrRegion;

typedef struct {
    const char *file;
    int line, column;
} IrLocation;

struct IrInst {
    IrOpcode opcode;
    IrType type;
    int id, operand_count;
    IrInst **operands;
    IrInst *next;
    IrLocation location;
    int uses;            /* as of the last ir_sweep */
    IrInst *replacement; /* ir_sweep sends uses there */
    /* From ordinary C. A constant's name is its spelling, if `constant` cannot hold it. */
    const struct CType *c_type;
    const char *name;
    unsigned flags;
    int position; /* of a merge value in its `target`, or of a parameter */
    union {
        Element constant;
        ScalarOp op;
        int64_t stride; /* between the lanes of a load or store */
        int distance;
        struct {
            const char *callee;
            IrEffect effect;
        };
        IrInst *target;
        struct Variable *variable;
        const struct CField *field;
        struct {
            struct Symbol *symbol; /* NULL in a call through its first operand */
            const struct CType *signature;
        };
        struct {
            IrRegion regions[2];
            int merge_count;
            IrInst **merges, *counter;
            int64_t step;
            /* No iteration touches what another writes, and what is carried may be reordered. */
            bool independent;
        };
    };
};

typedef struct {
    const Target *target;
    VECTOR(IrInst *) parameters;
    IrType result;
    IrRegion body;
    int inst_count;
    bool is_hot;    /* its speed matters more than the time to compile it */
    int mask_bytes; /* the size of a lane in a vector of bools */
    /* New instructions go to the end of this region, with this location. */
    IrRegion *cursor;
    IrLocation location;
} IrFunction;

IrFunction *ir_function(const Target *target);
/* An instruction that stands in no region yet. */
IrInst *ir_create(IrFunction *function, IrOpcode opcode, IrType type);
void ir_append(IrRegion *region, IrInst *inst);
IrInst *ir_parameter(IrFunction *function, IrType type);
IrInst *ir_add(IrFunction *function, IrOpcode opcode, IrType type, int operand_count,
               IrInst *const *operands);

/* Constants, like parameters and merge values, stand in no region. */
IrInst *ir_constant(IrFunction *function, IrType type, Element value);
IrInst *ir_index(IrFunction *function, int64_t value);
IrInst *ir_literal(IrFunction *function, IrType type, double value);
IrInst *ir_apply(IrFunction *function, ScalarOp op, IrInst *a, IrInst *b, IrInst *c);
/* `inputs` are the formula's a, b, c and y; its ops stay unexpanded. */
IrInst *ir_formula(IrFunction *function, const ParsedFormula *formula, IrType type,
                   IrInst *const *inputs);
/* As C converts. */
IrInst *ir_convert(IrFunction *function, IrInst *value, ct_dtype dtype);
IrInst *ir_load(IrFunction *function, IrType type, IrInst *object, IrInst *offset);
IrInst *ir_store(IrFunction *function, IrInst *object, IrInst *offset, IrInst *value);
IrInst *ir_call(IrFunction *function, const char *callee, IrEffect effect, IrType type, int count,
                IrInst *const *arguments);

/* Constructs leave the cursor where it is. */
IrInst *ir_block(IrFunction *function, int merge_count, const IrType *types);
IrInst *ir_if(IrFunction *function, IrInst *condition, int merge_count, const IrType *types);
IrInst *ir_loop(IrFunction *function, int merge_count, IrInst *const *initial);
IrInst *ir_for(IrFunction *function, IrInst *begin, IrInst *end, int64_t step, int merge_count,
               IrInst *const *initial);
/* A region that has merge values to set must end in one of these. */
void ir_exit(IrFunction *function, IrInst *target, IrInst *const *values);
void ir_repeat(IrFunction *function, IrInst *loop, IrInst *const *values);

static inline bool ir_is_construct(const IrInst *inst) {
    return inst->opcode >= IR_BLOCK && inst->opcode <= IR_FOR;
}
static inline IrInst *ir_begin(const IrInst *loop) { return loop->operands[loop->merge_count]; }
static inline IrInst *ir_end(const IrInst *loop) { return loop->operands[loop->merge_count + 1]; }
/* The number of lanes that a load or store touches, or NULL for all. */
static inline IrInst *ir_lane_count(const IrInst *access) {
    int position = access->opcode == IR_LOAD ? 2 : 3;
    return access->operand_count > position ? access->operands[position] : NULL;
}

/* Calls `visit` on each instruction in order, on a construct before its contents. */
void ir_walk(IrRegion *region, void (*visit)(void *context, IrInst *inst), void *context);
/* Likewise, with the cursor just before the instruction, which is dropped if `keep` says no. */
void ir_rewrite(IrFunction *function,
                bool (*keep)(IrFunction *function, IrInst *inst, void *context), void *context);

#endif
