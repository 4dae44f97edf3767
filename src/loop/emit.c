/* Statements and control flow. */
#include "loop/expression.h"

const char *const emitted_c_flags[] = {
    "-O2", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fwrapv", NULL};

typedef struct {
    Emitter emitter;
    Text *out;
    bool *leaves, *repeats; /* by id: whether a goto needs the construct's label */
    int depth, line;
} Printer;

static void line(Printer *printer, const char *format, ...) PRINTF_LIKE(2, 3);
static void line(Printer *printer, const char *format, ...) {
    text_add(printer->out, "%*s", 4 * printer->depth, "");
    va_list arguments;
    va_start(arguments, format);
    text_add_list(printer->out, format, arguments);
    va_end(arguments);
    text_add(printer->out, "\n");
}

static const char *value(Printer *printer, const IrInst *inst) {
    return c_value(&printer->emitter, inst);
}

static const char *type(Printer *printer, const IrInst *inst) {
    return c_type(&printer->emitter, inst->type);
}

/* Through temporaries, as one merge value may be set from another. */
static void set_merges(Printer *printer, const IrInst *jump) {
    for (int i = 0; i < jump->operand_count; i++)
        line(printer, "%s next%d_%d = %s;", type(printer, jump->operands[i]), jump->id, i,
             value(printer, jump->operands[i]));
    for (int i = 0; i < jump->operand_count; i++)
        line(printer, "%s = next%d_%d;", value(printer, jump->target->merges[i]), jump->id, i);
}

static void print_jump(Printer *printer, const IrInst *jump, const IrInst *parent) {
    const IrInst *target = jump->target;
    if (!target) {
        line(printer, "return %s;", jump->operand_count ? value(printer, jump->operands[0]) : "");
        return;
    }
    set_merges(printer, jump);
    bool is_repeat = jump->opcode == IR_REPEAT;
    bool is_loop = target->opcode == IR_LOOP || target->opcode == IR_FOR;
    if (target == parent && is_repeat == is_loop)
        return;
    (is_repeat ? printer->repeats : printer->leaves)[target->id] = true;
    line(printer, "goto %s%d;", is_repeat ? "repeat" : "leave", target->id);
}

static void print_region(Printer *printer, const IrRegion *region, const IrInst *parent);

static void print_construct(Printer *printer, const IrInst *inst) {
    bool is_loop = inst->opcode == IR_LOOP || inst->opcode == IR_FOR;
    for (int i = 0; i < inst->merge_count; i++)
        line(printer, "%s %s%s%s;", type(printer, inst->merges[i]), value(printer, inst->merges[i]),
             is_loop ? " = " : "", is_loop ? value(printer, inst->operands[i]) : "");
    if (inst->opcode == IR_FOR) {
        const char *counter = value(printer, inst->counter);
        line(printer, "for (%s %s = %s; %s %c %s; %s += %lld) {", type(printer, inst->counter),
             counter, value(printer, ir_begin(inst)), counter, inst->step > 0 ? '<' : '>',
             value(printer, ir_end(inst)), counter, (long long)inst->step);
    } else if (inst->opcode == IR_IF) {
        line(printer, "if (%s) {", value(printer, inst->operands[0]));
    } else {
        line(printer, "%s{", is_loop ? "for (;;) " : "");
    }
    print_region(printer, &inst->regions[0], inst);
    if (inst->regions[1].first) {
        line(printer, "} else {");
        print_region(printer, &inst->regions[1], inst);
    }
    if (printer->repeats[inst->id])
        line(printer, "repeat%d:;", inst->id);
    line(printer, "}");
    if (printer->leaves[inst->id])
        line(printer, "leave%d:;", inst->id);
}

static void print_region(Printer *printer, const IrRegion *region, const IrInst *parent) {
    printer->depth++;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        if (inst->location.line && inst->location.line != printer->line) {
            printer->line = inst->location.line;
            line(printer, "/* line %d */", printer->line);
        }
        if (ir_is_construct(inst))
            print_construct(printer, inst);
        else if (inst->opcode == IR_EXIT || inst->opcode == IR_REPEAT)
            print_jump(printer, inst, parent);
        else if (inst->uses == 0)
            line(printer, "%s;", c_expression(&printer->emitter, inst));
        else
            line(printer, "%s %s = %s;", type(printer, inst), value(printer, inst),
                 c_expression(&printer->emitter, inst));
    }
    printer->depth--;
}

void emit_function(CFile *file, const IrFunction *function, const char *name, bool exported) {
    Printer printer = {.emitter = {file, function},
                       .out = &file->functions,
                       .leaves = SCRATCH(bool, function->inst_count),
                       .repeats = SCRATCH(bool, function->inst_count)};
    Text parameters = {0};
    for (int i = 0; i < function->parameters.count; i++) {
        const IrInst *parameter = function->parameters.items[i];
        text_add(&parameters, "%s%s %s%s", i ? ", " : "", type(&printer, parameter),
                 value(&printer, parameter), parameter->uses ? "" : " __attribute__((unused))");
    }
    line(&printer, "\n%s%s %s(%s) {", exported ? "" : "static ",
         c_type(&printer.emitter, function->result), name,
         parameters.length ? parameters.chars : "void");
    print_region(&printer, &function->body, NULL);
    line(&printer, "}");
}

const char *c_file_text(const CFile *file) {
    return format_text("%s%s", text_of(&file->declarations), text_of(&file->functions));
}
