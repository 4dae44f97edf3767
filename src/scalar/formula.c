#include "scalar/formula.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *start;
    size_t length;
} Word;

typedef struct {
    Word word;
    int value;
} Binding;

typedef struct {
    const char *text, *next;
    VECTOR(FormulaStep) steps;
    VECTOR(Binding) bindings;
} Parser;

/* Longer spellings come before their prefixes. */
static const struct {
    ScalarOp op;
    int precedence;
} operators[] = {{OP_C_LEFT_SHIFT, 6},  {OP_C_RIGHT_SHIFT, 6}, {OP_LESS_EQUAL, 5},
                 {OP_GREATER_EQUAL, 5}, {OP_LESS, 5},          {OP_GREATER, 5},
                 {OP_EQUAL, 4},         {OP_NOT_EQUAL, 4},     {OP_OR, 1},
                 {OP_XOR, 2},           {OP_AND, 3},           {OP_ADD, 7},
                 {OP_SUB, 7},           {OP_MUL, 8},           {OP_DIV, 8}};

static _Noreturn void reject(const Parser *parser) {
    fail("the formula \"%s\" is malformed at \"%s\"; correct its rule", parser->text, parser->next);
}

static bool comes_next(Parser *parser, const char *token) {
    parser->next += strspn(parser->next, " ");
    return strncmp(parser->next, token, strlen(token)) == 0;
}

static bool accept(Parser *parser, const char *token) {
    if (!comes_next(parser, token))
        return false;
    parser->next += strlen(token);
    return true;
}

static void expect(Parser *parser, const char *token) {
    if (!accept(parser, token))
        reject(parser);
}

static Word take_word(Parser *parser) {
    parser->next += strspn(parser->next, " ");
    Word word = {parser->next, strspn(parser->next, "abcdefghijklmnopqrstuvwxyz_0123456789")};
    parser->next += word.length;
    return word;
}

static bool word_is(Word word, const char *start, size_t length) {
    return word.length == length && memcmp(word.start, start, length) == 0;
}

static int add_step(Parser *parser, FormulaStep step) {
    if (parser->steps.count == LONGEST_FORMULA)
        reject(parser);
    PUSH(parser->steps, step);
    return FORMULA_INPUTS + parser->steps.count - 1;
}

static int add_apply(Parser *parser, ScalarOp op, int a, int b, int c) {
    return add_step(parser, (FormulaStep){STEP_APPLY, op, {(uint8_t)a, (uint8_t)b, (uint8_t)c}, 0});
}

static int parse_expression(Parser *parser);

static int parse_call(Parser *parser, Word name) {
    for (ScalarOp op = 0; op < OP_COUNT; op++) {
        if (!word_is(name, scalar_rules[op].name, strlen(scalar_rules[op].name)))
            continue;
        int operands[MOST_OPERANDS] = {0};
        for (int i = 0; i < scalar_rules[op].arity; i++) {
            operands[i] = parse_expression(parser);
            expect(parser, i + 1 < scalar_rules[op].arity ? "," : ")");
        }
        return add_apply(parser, op, operands[0], operands[1], operands[2]);
    }
    reject(parser);
}

static int parse_operand(Parser *parser) {
    if (accept(parser, "(")) {
        int inner = parse_expression(parser);
        expect(parser, ")");
        return inner;
    }
    char *end;
    double literal = strtod_l(parser->next, &end, c_locale());
    if (end != parser->next) {
        parser->next = end;
        return add_step(parser, (FormulaStep){.kind = STEP_LITERAL, .literal = literal});
    }
    if (accept(parser, "-"))
        return add_apply(parser, OP_NEG, parse_operand(parser), 0, 0);
    if (accept(parser, "!"))
        return add_apply(parser, OP_NOT, parse_operand(parser), 0, 0);
    if (accept(parser, "width"))
        return add_step(parser, (FormulaStep){.kind = STEP_WIDTH});
    Word word = take_word(parser);
    if (accept(parser, "("))
        return parse_call(parser, word);
    for (int i = parser->bindings.count - 1; i >= 0; i--)
        if (word_is(parser->bindings.items[i].word, word.start, word.length))
            return parser->bindings.items[i].value;
    reject(parser);
}

static int parse_operators(Parser *parser, int lowest) {
    int left = parse_operand(parser);
    for (;;) {
        int i = 0;
        while (i < COUNT_OF(operators) && !comes_next(parser, scalar_rules[operators[i].op].infix))
            i++;
        if (i == COUNT_OF(operators) || operators[i].precedence < lowest)
            return left;
        expect(parser, scalar_rules[operators[i].op].infix);
        int right = parse_operators(parser, operators[i].precedence + 1);
        left = add_apply(parser, operators[i].op, left, right, 0);
    }
}

static int parse_expression(Parser *parser) {
    int condition = parse_operators(parser, 0);
    if (!accept(parser, "?"))
        return condition;
    int chosen = parse_expression(parser);
    expect(parser, ":");
    return add_apply(parser, OP_WHERE, condition, chosen, parse_expression(parser));
}

static bool parse_binding(Parser *parser) {
    const char *start = parser->next;
    Word word = take_word(parser);
    if (!accept(parser, "= ")) {
        parser->next = start;
        return false;
    }
    int value = parse_expression(parser);
    expect(parser, ";");
    PUSH(parser->bindings, (Binding){word, value});
    return true;
}

const ParsedFormula *formula_parsed(FormulaSlot *slot, const char *text) {
    const ParsedFormula *known = atomic_load_explicit(slot, memory_order_acquire);
    if (known || !text)
        return known;
    Parser parser = {.text = text, .next = text};
    for (int i = 0; i < FORMULA_INPUTS; i++)
        PUSH(parser.bindings, (Binding){{&"abcy"[i], 1}, i});
    while (parse_binding(&parser))
        continue;
    int result = parse_expression(&parser);
    if (*parser.next)
        reject(&parser);

    size_t bytes = sizeof(ParsedFormula) + (size_t)parser.steps.count * sizeof(FormulaStep);
    ParsedFormula *formula = malloc(bytes);
    if (!formula)
        fail_memory(bytes);
    *formula = (ParsedFormula){parser.steps.count, result};
    for (int i = 0; i < parser.steps.count; i++)
        formula->steps[i] = parser.steps.items[i];
    if (atomic_compare_exchange_strong(slot, &known, formula))
        return formula;
    free(formula);
    return known;
}

const ParsedFormula *value_formula(ScalarOp op, ct_dtype dtype) {
    static FormulaSlot slots[OP_COUNT][4];
    const ScalarRule *rule = &scalar_rules[op];
    const char *texts[] = {rule->formula, rule->on_bool, rule->on_signed, rule->on_unsigned};
    int which = dtype == CT_BOOL                 ? 1
                : dtype_is(dtype, KIND_SIGNED)   ? 2
                : dtype_is(dtype, KIND_UNSIGNED) ? 3
                                                 : 0;
    which = texts[which] ? which : 0;
    return formula_parsed(&slots[op][which], texts[which]);
}

const ParsedFormula *partial_formula(ScalarOp op, int operand) {
    static FormulaSlot slots[OP_COUNT][MOST_OPERANDS];
    return formula_parsed(&slots[op][operand], scalar_rules[op].partials[operand]);
}

typedef struct {
    const ParsedFormula *formula;
    const Algebra *algebra;
    void *values[FORMULA_INPUTS + LONGEST_FORMULA]; /* NULL for literals, which have no dtype yet */
} Expansion;

static void *value_as(const Expansion *expansion, int index, ct_dtype dtype) {
    if (expansion->values[index])
        return expansion->values[index];
    const FormulaStep *step = &expansion->formula->steps[index - FORMULA_INPUTS];
    double literal = step->kind == STEP_WIDTH ? 8.0 * (double)dtype_bytes(dtype) : step->literal;
    return expansion->algebra->literal(expansion->algebra->context, dtype, literal);
}

static void *expand_apply(const Expansion *expansion, const FormulaStep *step, ct_dtype dtype) {
    int arity = scalar_rules[step->op].arity;
    for (int i = typed_operand(step->op); i < arity; i++)
        if (expansion->values[step->operands[i]])
            dtype = expansion->algebra->dtype_of(expansion->values[step->operands[i]]);
    void *operands[MOST_OPERANDS] = {0};
    for (int i = 0; i < arity; i++)
        operands[i] = value_as(expansion, step->operands[i], dtype);
    return expansion->algebra->apply(expansion->algebra->context, step->op, operands);
}

void *formula_expand(const ParsedFormula *formula, const Algebra *algebra, ct_dtype dtype,
                     void *const *inputs) {
    Expansion expansion;
    expansion.formula = formula;
    expansion.algebra = algebra;
    memcpy(expansion.values, inputs, FORMULA_INPUTS * sizeof(void *));
    for (int i = 0; i < formula->step_count; i++) {
        const FormulaStep *step = &formula->steps[i];
        expansion.values[FORMULA_INPUTS + i] =
            step->kind == STEP_APPLY ? expand_apply(&expansion, step, dtype) : NULL;
    }
    return value_as(&expansion, formula->result, dtype);
}
