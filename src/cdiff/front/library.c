/* What we know of the C library. */
#include "cdiff/front/lower.h"

#include <math.h>

/* No derivative passes through these, and they keep no pointer. */
static const char harmless[] =
    " printf fprintf sprintf snprintf dprintf vprintf vfprintf vsprintf vsnprintf puts fputs putc"
    " fputc putchar fwrite fflush fopen fclose perror exit _Exit _exit abort __assert_fail trap"
    " unreachable __errno_location strlen strcmp strncmp memcmp strcpy strncpy strcat strerror"
    " abs labs llabs rand srand random drand48 time clock clock_gettime gettimeofday prefetch"
    " omp_get_wtime omp_set_num_threads isnan isinf isinf_sign isfinite finite isnormal signbit"
    " fpclassify isgreater isgreaterequal isless islessequal islessgreater isunordered va_end"
    " va_copy warn warnx err errx ";
/* Likewise, with any of libm's suffixes. */
static const char steps[] = " round lround llround lrint llrint nearbyint roundeven logb ilogb nan"
                            " signbit isnan isinf finite ";

static IrInst *argument_as(Lowering *l, const Call *call, int i, const CType *type) {
    if (i >= call->count)
        give_up(l, "%s gets too few arguments; declare it by including its header", call->name);
    return convert(l, call->arguments[i], type).re;
}

static IrInst *call_libm(Lowering *l, const char *name, const CType *real, int count,
                         IrInst *const *arguments) {
    Symbol *callee =
        library_function(format_text("%s%s", name, c_suffix(real)), "math.h", ROLE_HARMLESS);
    return build_call(l->f, callee, real, count, arguments);
}

static IrInst *with_partial(Lowering *l, IrInst *value, IrInst *x, IrInst *partial) {
    return build(l->f, IR_LINEAR, value->c_type, 3, (IrInst *[]){value, x, partial});
}

static IrInst *power_of_two(Lowering *l, const char *name, const CType *real, IrInst *exponent) {
    IrInst *power = call_libm(l, name, real, 2, (IrInst *[]){build_real(l->f, real, 1), exponent});
    power->flags |= IR_REMOVABLE;
    return power;
}

/* Functions that take integers or pointers, and so have no row in the rule table. */
static IrInst *irregular_math(Lowering *l, const Call *call, const char *name, const CType *real) {
    IrFunction *f = l->f;
    if (!is_listed(" ldexp scalbn scalbln frexp modf remquo nextafter nexttoward sincos lgamma_r ",
                   name))
        return NULL;
    IrInst *x = argument_as(l, call, 0, real), *one = build_real(f, real, 1);
    if (is_listed(" ldexp scalbn scalbln ", name)) {
        IrInst *exponent = argument_as(l, call, 1, same_text(name, "scalbln") ? &c_long : &c_int);
        return with_partial(l, call_libm(l, name, real, 2, (IrInst *[]){x, exponent}), x,
                            power_of_two(l, name, real, exponent));
    }
    if (same_text(name, "frexp")) {
        IrInst *exponent = argument_as(l, call, 1, c_pointer(&c_int));
        IrInst *value = call_libm(l, name, real, 2, (IrInst *[]){x, exponent});
        return with_partial(
            l, value, x,
            power_of_two(l, "ldexp", real, build_op(f, OP_NEG, build_load(f, exponent), NULL)));
    }
    if (same_text(name, "modf")) {
        IrInst *whole = new_storage(l, "whole", real).address;
        IrInst *value = call_libm(l, name, real, 2, (IrInst *[]){x, whole});
        build_store(f, argument_as(l, call, 1, c_pointer(real)), build_load(f, whole));
        return with_partial(l, value, x, one);
    }
    if (same_text(name, "lgamma_r")) {
        IrInst *operands[] = {x, argument_as(l, call, 1, c_pointer(&c_int))};
        return with_partial(l, call_libm(l, name, real, 2, operands), x,
                            build_math(f, OP_DIGAMMA, &x));
    }
    if (same_text(name, "sincos")) {
        build_store(f, argument_as(l, call, 1, c_pointer(real)), build_op(f, OP_SIN, x, NULL));
        return build_store(f, argument_as(l, call, 2, c_pointer(real)),
                           build_op(f, OP_COS, x, NULL));
    }
    IrInst *y = argument_as(l, call, 1, same_text(name, "nexttoward") ? &c_long_double : real);
    if (!same_text(name, "remquo"))
        return with_partial(l, call_libm(l, name, real, 2, (IrInst *[]){x, y}), x, one);
    call_libm(l, name, real, 3, (IrInst *[]){x, y, argument_as(l, call, 2, c_pointer(&c_int))});
    return build_op(f, OP_IEEE_REMAINDER, x, y);
}

static IrInst *real_math(Lowering *l, const Call *call, const char *name, const CType *real) {
    if (is_listed(" inf huge_val ", name) && call->callee->is_builtin)
        return build_real(l->f, real, INFINITY);
    if (same_text(name, "nan") && call->callee->is_builtin)
        return build_real(l->f, real, NAN);
    ScalarOp op = op_of_function(name);
    if (op == OP_COUNT)
        return irregular_math(l, call, name, real);
    IrInst *operands[MOST_OPERANDS] = {0};
    for (int i = 0; i < scalar_rules[op].arity; i++)
        operands[i] = argument_as(l, call, i, real);
    return build_math(l->f, op, operands);
}

static bool complex_math(Lowering *l, const Call *call, const char *name, const CType *real,
                         Value *result) {
    IrFunction *f = l->f;
    ScalarOp op = *name == 'c' ? op_of_function(name + 1) : OP_COUNT;
    if (!call->count ||
        (!op_is_holomorphic(op) && !is_listed(" creal cimag conj cabs carg cproj ", name)))
        return false;
    Value z = convert(l, call->arguments[0], c_complex(real));
    Value w = convert(l, call->arguments[call->count - 1], z.type);
    if (op_is_holomorphic(op)) {
        Complex y = build_complex_op(f, op, (Complex){z.re, z.im}, (Complex){w.re, w.im});
        *result = (Value){y.re, y.im, z.type};
    } else if (same_text(name, "conj")) {
        *result = (Value){z.re, build_op(f, OP_NEG, z.im, NULL), z.type};
    } else if (same_text(name, "cproj")) {
        IrInst *far =
            build_op(f, OP_OR, build_math(f, OP_ISINF, &z.re), build_math(f, OP_ISINF, &z.im));
        IrInst *zero = build_op(f, OP_COPYSIGN, build_zero(f, real), z.im);
        *result = (Value){build_select(f, far, build_real(f, real, INFINITY), z.re),
                          build_select(f, far, zero, z.im), z.type};
    } else {
        *result = scalar(same_text(name, "cabs")    ? build_op(f, OP_HYPOT, z.re, z.im)
                         : same_text(name, "carg")  ? build_op(f, OP_ARCTAN2, z.im, z.re)
                         : same_text(name, "creal") ? z.re
                                                    : z.im);
    }
    return true;
}

static bool math_of_type(Lowering *l, const Call *call, const char *name, const CType *real,
                         Value *result) {
    if (is_listed(steps, name) && !call->callee->is_builtin) {
        call->callee->role = ROLE_HARMLESS;
        return false;
    }
    IrInst *value = real_math(l, call, name, real);
    if (value)
        *result = scalar(value);
    return value || complex_math(l, call, name, real, result);
}

/* <tgmath.h> has chosen an overload, whose type says which function is meant. */
static bool generic_math(Lowering *l, const Call *call, Value *result) {
    const char *name = call->name + strlen("__tg_");
    const CType *first = call->callee->type->parameters[0], *part = c_complex_part(first);
    if (part && same_text(name, "fabs"))
        name = "cabs";
    else if (part && op_is_holomorphic(op_of_function(name)))
        name = format_text("c%s", name);
    return !is_listed(steps, name) &&
           math_of_type(l, call, name, part ? part : c_plain(first), result);
}

static bool any_math(Lowering *l, const Call *call, Value *result) {
    const char *name = call->name;
    if (starts_with(name, "__tg_"))
        return generic_math(l, call, result);
    size_t last = strlen(name) - 1;
    if (math_of_type(l, call, name, &c_double, result))
        return true;
    return (name[last] == 'f' || name[last] == 'l') &&
           math_of_type(l, call, format_text("%.*s", (int)last, name),
                        name[last] == 'f' ? &c_float : &c_long_double, result);
}

static IrInst *memory_function(Lowering *l, const Call *call) {
    static const struct {
        const char *name, *header;
        Role role;
        int arity;
    } allocators[] = {
        {"malloc", "stdlib.h", ROLE_ALLOCATE, 1}, {"aligned_alloc", "stdlib.h", ROLE_ALLOCATE, 2},
        {"calloc", "stdlib.h", ROLE_CALLOC, 2},   {"realloc", "stdlib.h", ROLE_REALLOC, 2},
        {"free", "stdlib.h", ROLE_FREE, 1},       {"alloca", "alloca.h", ROLE_ALLOCA, 1}};
    const CType *any = c_pointer(&c_void);
    for (int i = 0; i < COUNT_OF(allocators); i++) {
        if (!same_text(allocators[i].name, call->name))
            continue;
        Role role = allocators[i].role;
        IrInst *operands[2];
        for (int k = 0; k < allocators[i].arity; k++)
            operands[k] = argument_as(l, call, k, k == 0 && role >= ROLE_REALLOC ? any : &c_size);
        return build_call(l->f, library_function(call->name, allocators[i].header, role),
                          role == ROLE_FREE ? &c_void : any, allocators[i].arity, operands);
    }
    if (!is_listed(" memcpy memmove memset bzero ", call->name))
        return NULL;
    IrInst *to = argument_as(l, call, 0, any);
    if (same_text(call->name, "bzero"))
        return build_clear(l->f, to, argument_as(l, call, 1, &c_size));
    bool fills = same_text(call->name, "memset");
    IrInst *operands[] = {to, argument_as(l, call, 1, fills ? &c_int : any),
                          argument_as(l, call, 2, &c_size)};
    IrInst *inst = build(l->f, fills ? IR_FILL : IR_COPY, &c_void, 3, operands);
    inst->flags |= same_text(call->name, "memmove") ? IR_OVERLAPS : 0;
    return to;
}

/* Whether the function opens a parallel region, and neither asks how many threads there are nor
 * lets OpenMP share out a loop. One thread would then do only a part of the work. */
static bool assumes_thread_count(const Lowering *l) {
    Words tokens = l->unit
                       ? tokens_of(l->unit, clang_getCursorExtent(l->symbol->definition->cursor))
                       : (Words){0};
    bool opens_region = false;
    for (int i = 1; i < tokens.count; i++) {
        const char *token = tokens.items[i], *previous = tokens.items[i - 1];
        if (is_listed(" omp_get_num_threads omp_get_max_threads ", token) ||
            (same_text(token, "for") && same_text(previous, "omp")))
            return false;
        if (same_text(token, "parallel") && same_text(previous, "omp"))
            opens_region |= i + 2 >= tokens.count || !same_text(tokens.items[i + 1], "for") ||
                            same_text(tokens.items[i + 2], "(");
    }
    return opens_region;
}

static bool language_builtin(Lowering *l, const Call *call, Value *result) {
    const char *name = call->name;
    if (call->callee->is_builtin &&
        is_listed(" expect expect_with_probability assume_aligned ", name))
        *result = call->arguments[0];
    else if (call->callee->is_builtin && same_text(name, "complex"))
        *result = (Value){call->arguments[0].re, call->arguments[1].re, call->result};
    else if (same_text(name, "va_start"))
        *result = scalar(build_call(l->f, library_function(name, "stdarg.h", ROLE_VA_START),
                                    &c_void, 1, &call->arguments[0].re));
    else if (same_text(name, "omp_get_thread_num") && assumes_thread_count(l))
        refuse(l->f->location,
               "this region may count on a fixed number of threads, and the derivative runs it on "
               "one; divide the work by omp_get_num_threads(), or with `omp for`");
    /* The output runs every OpenMP region on one thread. */
    else if (is_listed(" omp_get_num_threads omp_get_max_threads ", name))
        *result = scalar(build_integer(l->f, &c_int, 1));
    else if (is_listed(" omp_get_thread_num omp_in_parallel ", name))
        *result = scalar(build_zero(l->f, &c_int));
    else
        return false;
    return true;
}

bool lower_library_call(Lowering *l, const Call *call, Value *result) {
    Symbol *callee = call->callee;
    if (is_listed(" setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp ", call->name))
        refuse(l->f->location,
               "%s cannot be differentiated, as it leaves calls unfinished; return a "
               "status instead",
               call->name);
    IrInst *value = memory_function(l, call);
    if (value)
        *result = scalar(value);
    if (value || language_builtin(l, call, result) || any_math(l, call, result))
        return true;
    if (is_listed(harmless, call->name) ||
        (callee->is_builtin && is_listed(" signbitf signbitl ", call->name)))
        callee->role = ROLE_HARMLESS;
    callee->model = library_model(l->program, call->name);
    symbol_reach(l->program, callee->model);
    /* Classifying builtins are declared with no types, so their arguments stay as they are. */
    if (callee->is_builtin)
        callee->type = c_function((CType){.inner = call->result, .lacks_prototype = true});
    return false;
}
