#include "cdiff/analysis/memory.h"

#include <stdlib.h>

static Set *new_set(int room) {
    return arena_new(scratch(), 1, sizeof(Set) + (size_t)room * sizeof(int));
}

static bool includes(const Set *whole, const Set *part) {
    for (int i = 0, k = 0; k < part->count; k++) {
        while (i < whole->count && whole->items[i] < part->items[k])
            i++;
        if (i == whole->count || whole->items[i] != part->items[k])
            return false;
    }
    return true;
}

/* The first set itself, if the second adds nothing. */
static const Set *united(const Set *a, const Set *b) {
    if (!a || !b || a == b || includes(a, b))
        return a ? a : b;
    if (includes(b, a))
        return b;
    Set *both = new_set(a->count + b->count);
    for (int i = 0, k = 0; i < a->count || k < b->count;) {
        bool from_a = k == b->count || (i < a->count && a->items[i] <= b->items[k]);
        int item = both->items[both->count++] = from_a ? a->items[i++] : b->items[k];
        k += k < b->count && b->items[k] == item;
    }
    return both;
}

Facts joined(Facts facts, Facts more) {
    return (Facts){united(facts.places, more.places),   facts.loss ? facts.loss : more.loss,
                   facts.bits ? facts.bits : more.bits, facts.is_active || more.is_active,
                   facts.is_text || more.is_text,       MAX(facts.doubt, more.doubt)};
}

void learn(Analysis *a, Facts *facts, Facts more) {
    Facts all = joined(*facts, more);
    a->changed |= all.places != facts->places || all.loss != facts->loss ||
                  all.bits != facts->bits || all.is_active != facts->is_active ||
                  all.is_text != facts->is_text || all.doubt != facts->doubt;
    *facts = all;
}

Region *new_region(Analysis *a, int kind, const char *name, const CType *type) {
    Region *region = SCRATCH(Region, 1);
    *region = (Region){.kind = kind, .name = name, .type = type ? c_plain(type) : NULL};
    region->is_const = type && c_element(type)->is_const;
    PUSH(a->regions, region);
    return region;
}

static int place_number(Analysis *a, Place place) {
    int64_t words[] = {(intptr_t)place.region, place.key, (intptr_t)place.view,
                       place.is_member + 2 * place.is_scalar + 4 * place.in_union +
                           8 * place.is_blurred};
    int number = table_intern(&a->place_numbers, digest_of(words, sizeof words), a->places.count);
    if (number == a->places.count)
        PUSH(a->places, place);
    return number;
}

static const CType *view_of(const CType *type) {
    type = type ? c_plain(c_element(type)) : NULL;
    return type && type->kind != C_VOID && !c_is_byte(type) ? type : NULL;
}

Facts pointer_to(Analysis *a, Region *region) {
    Set *set = new_set(1);
    set->items[set->count++] =
        place_number(a, (Place){.region = region, .key = ANY_KEY, .view = view_of(region->type)});
    return (Facts){.places = set};
}

static Place moved_place(const IrInst *inst, Place place) {
    const CType *view = view_of(inst->c_type->inner);
    if (!view && is_pointer(inst->operands[0]))
        view = view_of(inst->operands[0]->c_type->inner);
    if (inst->opcode == IR_FIELD) {
        const CType *type = inst->field->type;
        place.in_union |= inst->operands[0]->c_type->inner->record->is_union;
        place.view = c_plain(c_element(type));
        place.key = place.in_union || place.is_blurred || place.view->kind == C_RECORD
                        ? ANY_KEY
                        : inst->field->bit_offset / 8;
        place.is_member = true;
        place.is_scalar = type->kind != C_ARRAY;
    } else if (inst->opcode == IR_OFFSET) {
        /* Stepping on from a lone member reaches its neighbours. */
        place.key = place.is_scalar ? ANY_KEY : place.key;
    } else if (view && !(view->kind == C_INTEGER && place.view && c_holds(place.view, C_REAL))) {
        /* A view of floats outlives a cast to integers, as the evidence of a bit trick. */
        if (view->kind == C_RECORD && view != place.view) {
            bool was_reals = place.view && place.view->kind == C_RECORD && c_sole_real(place.view);
            place.is_blurred |= (place.key != ANY_KEY && !place.is_scalar) || was_reals;
            place.key = ANY_KEY;
        }
        place.view = view;
    }
    return place;
}

static int compare_numbers(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

Facts moved_pointer(Analysis *a, const IrInst *inst, const Facts *pointer) {
    int count = place_count(pointer);
    bool stays = inst->opcode == IR_OFFSET;
    for (int i = 0; i < count && stays; i++)
        stays = !place_at(a, pointer, i).is_scalar;
    if (stays)
        return (Facts){.places = pointer->places};
    Set *set = count ? new_set(count) : NULL;
    for (int i = 0; i < count; i++) {
        Place place = place_at(a, pointer, i);
        set->items[i] = place.region->kind == OF_FUNCTION
                            ? pointer->places->items[i]
                            : place_number(a, moved_place(inst, place));
    }
    if (count)
        qsort(set->items, (size_t)count, sizeof(int), compare_numbers);
    for (int i = 0; i < count; i++)
        if (i == 0 || set->items[i] != set->items[set->count - 1])
            set->items[set->count++] = set->items[i];
    return (Facts){.places = set};
}

static Cell *find_cell(const Region *region, int64_t key) {
    for (int i = 0; i < region->cells.count; i++)
        if (region->cells.items[i].key == key)
            return &region->cells.items[i];
    return NULL;
}

Cell *cell_of(Region *region, int64_t key) {
    if (key == ANY_KEY)
        return &region->unkeyed;
    if (!find_cell(region, key))
        PUSH(region->cells, (Cell){.key = key});
    return find_cell(region, key);
}

static Facts held_at(const Region *region, int64_t key) {
    const Cell *cell = find_cell(region, key);
    return key == ANY_KEY ? region->all
           : cell         ? joined(cell->facts, region->unkeyed.facts)
                          : region->unkeyed.facts;
}

Facts contents(const Analysis *a, Place place) {
    Facts facts = held_at(place.region, place.key);
    return place.region->is_named ? joined(facts, held_at(&a->shared_stores, place.key)) : facts;
}

static void put(Analysis *a, Region *region, int64_t key, Facts facts) {
    facts.doubt = UNDOUBTED;
    learn(a, &cell_of(region, key)->facts, facts);
    learn(a, &region->all, facts);
}

/* The kind is that of what is written; C_VOID stands for any. */
void deposit(Analysis *a, Place place, Facts facts, CKind kind) {
    Region *region = place.region;
    a->changed |= !region->is_written;
    region->is_written = true;
    if (region->kind == OF_CALLER || (region->kind == IN_GLOBAL && !region->symbol->is_private))
        a->foreign_writes |= kind == C_VOID || place.in_union ? ~0U : 1U << kind;
    if (region->is_const && region->kind != ON_STACK && !region->is_named)
        return;
    put(a, region, place.key, facts);
    if (region->is_named && facts.places)
        put(a, &a->shared_stores, place.key, (Facts){.places = facts.places});
}

static bool may_lose(const Region *region) {
    return region->kind == OF_CALLER && !region->has_shadow;
}

/* The analysis cannot see that an assignment comes first, so the output checks it. */
static bool is_stale(const Region *region) {
    return may_lose(region) && region->global && region->global->is_overwritten;
}

/* As a reader gets them: what was stored without a shadow has lost its derivative. */
static Facts as_read(Facts facts, const Region *region, const Context *context,
                     const IrInst *inst) {
    if (context->is_frozen)
        return (Facts){.places = facts.places};
    if (!may_lose(region) || !facts.is_active)
        return facts;
    facts.is_active = false;
    if (!is_stale(region) && !facts_of(context, inst)->loss)
        facts.loss = SCRATCH_COPY(Loss, (&(Loss){region, location_in(context, inst)}), 1);
    return facts;
}

static bool reads_bits(Place place, const CType *type) {
    const Region *region = place.region;
    if (place.in_union)
        return region->kind != OF_CALLER && region->type && region->type->kind == C_RECORD &&
               region->type->record->is_union && !region->copied;
    if (!place.view)
        return c_is_byte(type) && region->copied;
    const CType *real = c_sole_real(place.view);
    if (!real)
        return c_holds(place.view, C_REAL) && (c_is_byte(type) || type->bytes == 8);
    /* A block of the heap may be split between floats and integers of another size. */
    return region->kind != ON_HEAP || c_is_byte(type) || type->bytes == real->bytes;
}

static bool declares_pointer(const Region *region, int64_t key) {
    const Cell *cell = find_cell(region, key);
    return region->unkeyed.starts_with_pointer ||
           (key == ANY_KEY ? c_holds(region->type, C_POINTER) : cell && cell->starts_with_pointer);
}

Facts analyse_load(Analysis *a, const Context *context, const IrInst *load) {
    const Facts *pointer = facts_of(context, load->operands[0]);
    Facts result = {0};
    for (int i = 0; i < place_count(pointer); i++) {
        Place place = place_at(a, pointer, i);
        Region *region = place.region;
        if (is_pointer(load) && region->rest && !declares_pointer(region, place.key)) {
            cell_of(region, place.key)->starts_with_pointer = true;
            put(a, region, place.key, pointer_to(a, region->rest));
        }
        Facts held = as_read(contents(a, place), region, context, load);
        if (is_real(load)) {
            held.places = NULL;
        } else if (is_pointer(load)) {
            held = (Facts){.places = held.places};
        } else {
            bool is_bits = held.is_active && reads_bits(place, load->c_type);
            held = (Facts){.places = load->c_type->bytes == sizeof(void *) ? held.places : NULL,
                           .bits = is_bits ? &load->location : held.bits,
                           .doubt = held.is_active && place.in_union ? FROM_UNION : UNDOUBTED};
        }
        result = joined(result, held);
    }
    return result;
}

static void copy_cell(Analysis *a, const Context *context, const IrInst *copy, Place to, Place from,
                      Facts facts) {
    facts = as_read(facts, from.region, context, copy);
    if (from.view && !c_is_byte(from.view) && !c_holds(from.view, C_REAL))
        facts.is_active = false, facts.loss = NULL;
    if (from.view && c_sole_real(from.view) && !(from.is_scalar && from.key == ANY_KEY))
        facts.places = NULL;
    if (facts.is_active && to.view && !c_is_byte(to.view) && !c_holds(to.view, C_REAL) && from.view)
        facts = (Facts){.bits = &copy->location};
    const CType *real = to.view ? c_sole_real(to.view) : NULL;
    deposit(a, to, facts, real ? C_REAL : C_VOID);
}

/* A copy that starts at a lone member may go on past it. */
static Place widened(Place place, const IrInst *bytes) {
    if (place.is_scalar && place.key != ANY_KEY &&
        !(is_constant(bytes) && bytes->constant.i64 <= c_bytes(place.view)))
        place.key = ANY_KEY, place.view = NULL;
    return place;
}

static void copy_between(Analysis *a, const Context *context, const IrInst *copy, Place to,
                         Place from) {
    Region *source = from.region;
    if (!to.region->copied && (from.view || source->copied))
        to.region->copied = from.view ? from.view : source->copied, a->changed = true;
    if (source->rest && !from.is_member && from.view && from.view != view_of(source->type) &&
        c_holds(from.view, C_POINTER))
        put(a, source, ANY_KEY, pointer_to(a, source->rest));
    bool keeps_keys = from.key == ANY_KEY && to.key == ANY_KEY && !to.in_union && !to.is_blurred &&
                      !from.is_blurred && (from.view == to.view || !from.view || !to.view);
    if (!keeps_keys) {
        copy_cell(a, context, copy, to, from, contents(a, from));
        return;
    }
    for (int side = 0; side <= source->is_named; side++) {
        const Region *holder = side ? &a->shared_stores : source;
        to.key = ANY_KEY;
        copy_cell(a, context, copy, to, from, holder->unkeyed.facts);
        for (int i = 0; i < holder->cells.count; i++) {
            to.key = holder->cells.items[i].key;
            copy_cell(a, context, copy, to, from, holder->cells.items[i].facts);
        }
    }
}

/* Also for realloc, whose result is the target and whose first argument is the source. */
void analyse_copy(Analysis *a, const Context *context, const IrInst *copy) {
    bool is_call = copy->opcode == IR_CALL;
    const Facts *to = facts_of(context, is_call ? copy : copy->operands[0]);
    const Facts *from = facts_of(context, copy->operands[!is_call]);
    const IrInst *bytes = copy->operands[copy->operand_count - 1];
    const CType *assigned = is_call ? NULL : view_of(copy->operands[0]->c_type->inner);
    for (int i = 0; i < place_count(to); i++) {
        for (int k = 0; k < place_count(from); k++) {
            Place target = widened(place_at(a, to, i), bytes),
                  source = widened(place_at(a, from, k), bytes);
            /* A struct's own type says more than a view that came out of an arena. */
            if (assigned && assigned->kind == C_RECORD && target.view &&
                target.view->kind != C_RECORD)
                target.view = assigned, target.is_blurred = true;
            copy_between(a, context, copy, target, source);
        }
    }
}

bool any_has_shadow(const Analysis *a, const Facts *pointer) {
    for (int i = 0; i < place_count(pointer); i++)
        if (place_at(a, pointer, i).region->has_shadow)
            return true;
    return false;
}

static bool may_change(const Analysis *a, const Region *region, CKind kind) {
    if (region->kind == IN_GLOBAL && region->is_const)
        return false;
    if (region->is_written || region->kind == ON_STACK || region->kind == ON_HEAP)
        return true;
    bool is_private = region->kind == IN_GLOBAL && region->symbol->is_private && !a->is_whole_file;
    return !is_private && (a->foreign_writes & 1U << kind);
}

/* C_VOID asks only about the pointer itself, and not about what it points to. */
Summary summary_of(const Analysis *a, const Facts *pointer, CKind kind) {
    Summary all = {.may_change = !pointer->places};
    for (int i = 0; i < place_count(pointer); i++) {
        Place place = place_at(a, pointer, i);
        const Region *region = place.region;
        all.may_change |= may_change(a, region, kind);
        all.may_be_stale |= is_stale(region);
        all.lacks_shadow |= !region->has_shadow;
        if (!region->has_shadow)
            continue;
        /* After an allocation fails there is no reverse sweep, but the primal goes on. */
        bool may_fail = (region->kind == ON_HEAP || is_large_local(region) ||
                         (region->kind == ON_STACK && (a->is_reverse || !region->type))) &&
                        (!a->is_reverse || region->all.places);
        all.has_shadow = true;
        all.may_be_null_shadow |= region->is_deep || may_fail;
        all.is_named |= region->is_named;
        all.on_heap |= region->kind == ON_HEAP;
        all.in_union |= place.in_union;
        all.is_untyped |= !view_of(region->type);
        all.interlaced = all.interlaced || place.is_member ? all.interlaced : region->interlaced;
        if (kind == C_VOID)
            continue;
        Facts held = contents(a, place);
        all.holds_active |= held.is_active;
        all.holds_shadowed = all.holds_shadowed || any_has_shadow(a, &held);
        all.aliases_floats |=
            held.is_active && (place.in_union || (place.view && c_sole_real(place.view)));
    }
    all.may_be_null_shadow |= all.lacks_shadow;
    return all;
}

/* Of two views of the same bytes, the one that describes them; or NULL. */
static const CType *reconciled(const CType *a, const CType *b, const IrInst *bytes) {
    if (a == b || (c_sole_real(a) && c_sole_real(a) == c_sole_real(b)))
        return a == b ? a : c_sole_real(a);
    if (a->kind == C_POINTER && b->kind == C_POINTER)
        return c_pointer(&c_void);
    int64_t known = is_constant(bytes) ? bytes->constant.i64 : -1;
    return (c_bytes(a) == known) == (c_bytes(b) == known) ? NULL : c_bytes(a) == known ? a : b;
}

const CType *moved_type(const Analysis *a, const Context *context, const IrInst *inst) {
    const IrInst *bytes = inst->operands[inst->operand_count - 1];
    const CType *own = inst->operands[0]->c_type->inner, *found = NULL;
    if (own->kind == C_RECORD)
        return own;
    for (int fallback = 0; fallback < 2 && !found; fallback++) {
        for (int side = 0; side < (inst->opcode == IR_COPY ? 2 : 1); side++) {
            const Facts *pointer = facts_of(context, inst->operands[side]);
            for (int i = 0; i < place_count(pointer); i++) {
                Place place = place_at(a, pointer, i);
                if (place.view && !widened(place, bytes).view &&
                    !(place.region->type && c_sole_real(place.region->type)))
                    return NULL;
                const CType *view = view_of(fallback ? place.region->copied : place.view);
                if (!view || !place.region->has_shadow)
                    continue;
                found = found ? reconciled(found, view, bytes) : view;
                if (!found)
                    return NULL;
            }
        }
    }
    return found;
}
