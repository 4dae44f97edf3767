/* Structs, unions, linked memory and globals. */
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double x, y, z;
} Vector;

static Vector cross(Vector a, Vector b) {
    return (Vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, .z = a.x * b.y - a.y * b.x};
}

static double spoil(Vector a) { return a.x *= a.y; }

double case_by_value(double *x, double *y) {
    Vector a = {x[0], x[1], x[2]}, b, both[2];
    memcpy(&b, y, sizeof b);
    for (int i = 0; i < 2; i++)
        both[i] = a = cross(a, i ? b : *(Vector *)(y + 4));
    return spoil(a) + a.x * cross(both[0], both[1]).z + (&a.x)[2] + (x[0] > 1 ? a : b).y;
}

struct Mixed {
    int count;
    double *data;
    unsigned flag : 1, level : 5;
    struct {
        long double scale;
        char name[6];
    };
    double pair[2][2];
};

double case_mixed_copy(double *x, double *y) {
    struct Mixed a = {3, x, 1, 30, {y[0], "abc"}, .pair[1] = {y[1], y[2]}}, many[3];
    for (int i = 0; i < 3; i++) {
        memcpy(&many[i], &a, sizeof a);
        a.data++, a.level++, a.scale *= a.data[0];
    }
    memmove(many, many + 1, 2 * sizeof *many);
    many[1].data[0] *= many[0].pair[1][1];
    memset(&a, 0, sizeof a);
    return (double)(many[0].scale * many[1].data[2] + a.scale) * many[1].pair[1][0] +
           many[0].level * many[2].name[1] * x[0];
}

typedef struct {
    enum { WHOLE, REAL, PAIR } tag;
    union {
        long whole;
        double real;
        struct {
            double a, b;
        } pair;
    } as;
} Tagged;

static double value_of(Tagged t) {
    return t.tag == WHOLE  ? (double)t.as.whole
           : t.tag == REAL ? t.as.real
                           : t.as.pair.a * t.as.pair.b;
}

double case_tagged_union(double *x, double *y) {
    Tagged items[3] = {
        {REAL, {.real = x[0]}}, {PAIR, .as.pair = {x[1], y[1]}}, {REAL, .as.real = y[2]}};
    double r = value_of(items[2]);
    items[2].tag = WHOLE, items[2].as.whole = 3;
    for (int i = 0; i < 3; i++)
        r *= value_of(items[i]);
    return r;
}

typedef struct Node {
    int is_leaf;
    union {
        double value;
        struct Node *children[2];
    };
} Node;

static Node *build(const double *x, int count) {
    Node *node = malloc(sizeof *node);
    node->is_leaf = count == 1;
    if (count == 1)
        node->value = *x * *x;
    for (int i = 0; i < 2 && count > 1; i++)
        node->children[i] = build(x + i * count / 2, count / 2);
    return node;
}

static double fold(Node *node) {
    double r = node->is_leaf ? node->value : sin(fold(node->children[0])) * fold(node->children[1]);
    free(node);
    return r;
}

double case_tree(double *x, double *y) { return fold(build(x, 8)) * y[0]; }

struct Link {
    double value;
    struct Link *next;
};

typedef struct {
    _Alignas(16) char bytes[512];
    size_t used;
} Arena;

static void *take(Arena *arena, size_t size) {
    arena->used += size;
    return arena->bytes + arena->used - size;
}

double case_arena(double *x, double *y) {
    Arena arena = {.used = 0};
    double r = 0;
    for (int round = 0; round < 2; round++) {
        arena.used = 0;
        int *counts = take(&arena, 8 * (size_t)(round + 1));
        struct Link *head = NULL;
        for (counts[0] = 0; counts[0] < 4; counts[0]++) {
            struct Link *link = take(&arena, sizeof *link);
            *link = (struct Link){x[counts[0]] * y[round], head};
            head = link;
        }
        for (; head; head = head->next)
            r = r * 0.5 + head->value * head->value * counts[0];
    }
    return r;
}

double case_split_block(double *x, double *y) {
    double *work = malloc(4 * sizeof(double) + 4 * sizeof(int)), r = 0;
    int *order = (int *)(work + 4);
    for (int i = 0; i < 4; i++)
        work[i] = x[i] * y[i], order[i] = 3 - i;
    for (int i = 0; i < 4; i++)
        r += work[order[i]] * work[i] * order[i];
    free(work);
    return r;
}

double case_reinterpreted(double *x, double *y) {
    struct {
        int count;
        double coordinates[3];
    } holder = {1, {1, x[0], 1}};
    Vector v = {0, 0, y[0]};
    struct Triple {
        double at[3];
    } *triple = (struct Triple *)&v;
    return ((Vector *)holder.coordinates)->y * triple->at[2];
}

struct __attribute__((packed)) Packed {
    char tag;
    double value;
};

double case_offsets(double *x, double *y) {
    Vector v = {x[0], x[1], y[2]};
    struct Packed packed = {'a', x[3]};
    *(double *)((char *)&v + offsetof(Vector, y)) *= v.z;
    return v.y * v.x * packed.value;
}

static int by_value(const void *a, const void *b) {
    const struct Link *left = a, *right = b;
    return (left->value > right->value) - (left->value < right->value);
}

double case_sorting(double *x, double *y) {
    struct Link links[5], ends[5];
    for (int i = 0; i < 5; i++)
        links[i] = (struct Link){x[i], &ends[i]}, ends[i].value = y[i] * y[7];
    qsort(links, 5, sizeof *links, by_value);
    return links[1].value * links[3].next->value;
}

double shared_total;
static double history[4], *scratch;
static const struct {
    const char *name;
    double weights[2];
} settings[] = {{"first", {1. / 3, 2}}, {"second", {3, -0.5}}};

static void remember(double v) {
    static int next;
    history[next++ % 2] = v * scratch[0];
    shared_total += v * v;
}

double case_globals(double *x, double *y) {
    double local[1];
    scratch = local;
    scratch[0] = y[3];
    shared_total = x[0];
    remember(x[1]), remember(y[2]);
    scratch = NULL;
    return shared_total * history[0] * history[1] * settings[0].weights[0] +
           settings[1].weights[1] * settings[1].name[2] * x[4];
}

/* The sign is read from the bits, but no bits become a float again. */
double case_harmless_bits(double *x, double *y) {
    union {
        double real;
        unsigned long long bits;
    } pun = {x[0] - 1};
    return pun.bits >> 63 ? pun.real * y[0] : y[1] * y[2];
}
