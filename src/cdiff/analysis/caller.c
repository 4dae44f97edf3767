/* The memory that a call finds on entry: what its parameters and the globals lead to. */
#include "cdiff/analysis/memory.h"

enum { DEEPEST_PATH = 6, MOST_REGIONS = 2000 };

/* The regions on the way from a parameter to here. */
typedef struct Trail {
    const struct Trail *outer;
    Region *region;
    int depth;
} Trail;

static bool is_within(const char *path, const char *outer) {
    return starts_with(path, outer) && (path[strlen(outer)] == '.' || !path[strlen(outer)]);
}

/* The mark that makes all of this path active, or NULL. */
static const Mark *covering(Analysis *a, const char *path) {
    const Mark *found = NULL;
    for (int i = 0; i < a->marks.count; i++) {
        Mark *mark = &a->marks.items[i];
        mark->is_used |= !mark->function && same_text(mark->path, path);
        if (!mark->function && is_within(path, mark->path) && (!found || mark->is_interleaved))
            found = mark;
    }
    return found;
}

bool is_marked(const Analysis *a, const char *root) {
    for (int i = 0; i < a->marks.count; i++)
        if (!a->marks.items[i].function && is_within(a->marks.items[i].path, root))
            return true;
    return false;
}

static void start_with(Analysis *a, Region *region, int64_t key, Facts facts) {
    Cell *cell = cell_of(region, key);
    cell->starts_with_pointer |= facts.places != NULL;
    learn(a, &cell->facts, facts);
    learn(a, &region->all, facts);
}

static Region *opaque(Analysis *a, const char *name, bool is_whole) {
    Region *region = new_region(a, OF_CALLER, name, NULL);
    region->has_shadow = region->is_named = region->is_whole = region->is_deep = is_whole;
    Facts self = pointer_to(a, region);
    self.is_active = is_whole;
    start_with(a, region, ANY_KEY, self);
    return region;
}

Region *opaque_region(Analysis *a, const char *name) { return opaque(a, name, false); }

Region *function_region(Analysis *a, Symbol *function, bool is_bound) {
    void **slot = map_slot(&a->globals, pair_key(function, is_bound));
    if (!*slot) {
        Region *region = *slot = new_region(a, OF_FUNCTION, function->name, NULL);
        region->symbol = function;
        region->is_bound = is_bound;
        region->is_const = true;
    }
    return *slot;
}

static Facts pointer_facts(Analysis *a, const char *path, const CType *pointee, const Trail *trail);

static void fill(Analysis *a, const Trail *trail, const char *path, const CType *type, int64_t key,
                 bool in_union) {
    type = c_element(type);
    Region *region = trail->region;
    if (covering(a, path) && type->kind == C_REAL)
        start_with(a, region, key, (Facts){.is_active = true});
    if (type->kind == C_POINTER)
        start_with(a, region, key, pointer_facts(a, path, type->inner, trail));
    for (int i = 0; type->kind == C_RECORD && i < type->record->fields.count; i++) {
        const CField *field = &type->record->fields.items[i];
        in_union |= type->record->is_union;
        fill(a, trail, field->is_anonymous ? path : format_text("%s.%s", path, field->name),
             field->type, in_union ? ANY_KEY : field->bit_offset / 8, in_union);
    }
}

static Facts function_facts(Analysis *a, const char *path) {
    Facts facts = {0};
    for (int i = 0; i < a->marks.count; i++) {
        Mark *mark = &a->marks.items[i];
        if (!mark->function || !same_text(mark->path, path))
            continue;
        mark->is_used = true;
        facts = joined(facts, pointer_to(a, function_region(a, mark->function, true)));
    }
    return facts;
}

/* Plain bytes may be an arena. */
static bool may_carry(const CType *type) {
    type = c_element(type);
    if (type->kind == C_INTEGER)
        return c_is_byte(type) && !type->is_const;
    return type->kind != C_FUNCTION && !(type->record && type->record->system_header &&
                                         !c_holds(type, C_REAL) && type->record->is_tagged);
}

static Facts pointer_facts(Analysis *a, const char *path, const CType *pointee,
                           const Trail *trail) {
    Facts bound = function_facts(a, path);
    if (bound.places)
        return bound;
    const CType *element = c_plain(c_element(pointee));
    const Mark *mark = covering(a, path);
    bool is_whole = mark && (!trail || may_carry(pointee));
    for (const Trail *outer = trail; outer; outer = outer->outer)
        if (element->kind == C_RECORD && outer->region->type == element &&
            outer->region->kind == OF_CALLER && outer->region->is_deep &&
            outer->region->is_whole == is_whole)
            return pointer_to(a, outer->region);
    int depth = trail ? trail->depth + 1 : 0;
    bool is_known = element->kind != C_VOID && (!element->record || element->record->is_complete);
    if (!is_known || depth > DEEPEST_PATH || (trail && a->regions.count > MOST_REGIONS))
        return pointer_to(a, opaque(a, path, is_whole));
    Region *region = new_region(a, OF_CALLER, path, c_element(pointee));
    region->is_whole = is_whole;
    region->has_shadow = region->is_named = is_whole || (!mark && is_marked(a, path));
    region->is_deep = trail != NULL;
    region->interlaced = is_whole && !trail && mark->is_interleaved ? element : NULL;
    region->rest = opaque(a, path, is_whole);
    if (is_whole)
        start_with(a, region, ANY_KEY, (Facts){.is_active = true});
    if (may_carry(pointee) || element->kind != C_RECORD)
        fill(a, &(Trail){trail, region, depth}, path, element, ANY_KEY, false);
    return pointer_to(a, region);
}

Facts parameter_facts(Analysis *a, const char *name, const CType *type) {
    if (type->kind == C_REAL)
        return (Facts){.is_active = covering(a, name) != NULL};
    if (type->kind != C_POINTER && type->kind != C_RECORD)
        return (Facts){0};
    const CType *pointee = type->kind == C_POINTER ? type->inner : type;
    for (int i = 0; i < a->marks.count; i++)
        if (a->marks.items[i].pointee && same_text(a->marks.items[i].root, name))
            pointee = a->marks.items[i].pointee;
    return pointer_facts(a, name, pointee, NULL);
}

/* Our copy of a private function has another address than the one in the original's table. */
static bool lists_public_functions(const Symbol *global) {
    bool lists = false;
    for (const IrInst *inst = global->body ? global->body->body.first : NULL; inst;
         inst = inst->next) {
        if (inst->opcode != IR_ADDRESS || inst->symbol == global ||
            inst->symbol->kind == SYMBOL_STRING)
            continue;
        if (inst->symbol->is_private)
            return false;
        lists |= inst->symbol->kind == SYMBOL_FUNCTION;
    }
    return lists;
}

void fill_global(Analysis *a, Region *region) {
    const Symbol *symbol = region->symbol;
    int first = a->regions.count;
    /* A parameter may have the same name, and its marks. */
    const char *path = region->is_named || !is_marked(a, symbol->name)
                           ? symbol->name
                           : format_text("::%s", symbol->name);
    region->rest = opaque(a, path, covering(a, path) != NULL);
    fill(a, &(Trail){NULL, region, 0}, path, symbol->type, ANY_KEY, false);
    bool is_ours = symbol->is_private || (a->is_whole_file && symbol->definition);
    for (int i = first; i < a->regions.count; i++) {
        a->regions.items[i]->global = region;
        a->regions.items[i]->is_checked = is_ours || lists_public_functions(symbol);
    }
}

Region *global_region(Analysis *a, Symbol *symbol) {
    void **slot = map_slot(&a->globals, pair_key(symbol, 0));
    if (*slot)
        return *slot;
    Region *region = *slot = new_region(a, IN_GLOBAL, symbol->name, symbol->type);
    region->symbol = symbol;
    region->is_const |= symbol->kind == SYMBOL_STRING;
    if (symbol->kind == SYMBOL_STRING)
        return region;
    if (symbol->refusal)
        refuse_with(symbol->refusal);
    for (int i = 0; i < a->named_globals.count; i++)
        region->is_named |= a->named_globals.items[i] == symbol;
    region->has_shadow = region->is_named;
    region->is_const &= !region->is_named;
    bool is_known =
        symbol->definition && (region->is_const || (symbol->is_private && !a->shares_statics));
    if (!is_known || region->is_named)
        fill_global(a, region);
    if (symbol->body && c_holds(symbol->type, C_POINTER))
        new_context(a, symbol, symbol->location, false);
    return region;
}
