/* Patterns from real programs. */
#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory)
        exit(1);
    return memory;
}

double case_flexible_member(double *x, double *y) {
    struct {
        size_t count;
        double items[];
    } *list = allocate(sizeof *list + sizeof(double[4]));
    list->count = 4;
    memcpy(list->items, x, sizeof(double[4]));
    double product = 1;
    for (size_t i = 0; i < list->count; i++)
        product *= list->items[i] + y[i];
    free(list);
    return product;
}

typedef struct Shape {
    double (*area)(const struct Shape *shape);
} Shape;
typedef struct {
    Shape shape;
    double radius;
} Circle;
typedef struct {
    Shape shape;
    const double *sides;
} Rectangle;

static double circle_area(const Shape *shape) {
    return M_PI * pow(((const Circle *)shape)->radius, 2);
}
static double rectangle_area(const Shape *shape) {
    const Rectangle *rectangle = (const Rectangle *)shape;
    return rectangle->sides[0] * rectangle->sides[1];
}

double case_virtual_calls(double *x, double *y) {
    Circle circle = {{circle_area}, x[0]};
    Rectangle rectangle = {{rectangle_area}, y};
    const Shape *shapes[] = {&circle.shape, (Shape *)&rectangle};
    double product = 1;
    for (int i = 0; i < 2; i++)
        product *= shapes[i]->area(shapes[i]);
    return product;
}

double case_union_changes_kind(double *x, double *y) {
    struct {
        int is_pointer;
        union {
            double value, *pointer;
        };
    } slots[2] = {{0, {x[0]}}, {1, {.pointer = y + 1}}};
    double product = slots[0].value * *slots[1].pointer;
    slots[0].pointer = x + 3, slots[1].value = product;
    return product * slots[1].value * *slots[0].pointer;
}

typedef struct {
    int is_pointer;
    union {
        double value;
        const double *pointer;
    };
} Operand;

static Operand squared(Operand operand) {
    double value = operand.is_pointer ? *operand.pointer : operand.value;
    return (Operand){0, {value * value}};
}

double case_copied_union(double *x, double *y) {
    Operand operands[] = {{0, {x[0] * y[0]}}, {1, {.pointer = y + 2}}}, held;
    for (int i = 0; i < 3; i++) {
        held = operands[0];
        operands[0] = operands[1];
        operands[1] = i == 1 ? held : squared(held);
    }
    return squared(operands[0]).value * sin(squared(operands[1]).value);
}

static void swap(void *a, void *b, size_t bytes) {
    char held[bytes];
    memcpy(held, a, bytes);
    memcpy(a, b, bytes);
    memcpy(b, held, bytes);
}

double case_generic_swap(double *x, double *y) {
    double *p = x, *q = y;
    int i = 1, j = 2;
    swap(&p, &q, sizeof p);
    swap(p, q + 5, sizeof *p);
    swap(&i, &j, sizeof i);
    return p[i] * q[j] * p[0];
}

static double uniform(uint64_t *state) {
    *state ^= *state << 13, *state ^= *state >> 7, *state ^= *state << 17;
    union {
        uint64_t bits;
        double real;
    } pun = {*state >> 12 | 0x3FFULL << 52};
    return pun.real - 1;
}

double case_monte_carlo(double *x, double *y) {
    uint64_t state = 88172645463325252ULL;
    double sum = 0;
    for (unsigned char i = 250; i != 4; i++)
        sum += exp(x[0] * uniform(&state)) * y[i & 7];
    return sum;
}

double case_odd_corners(double *x, double *y) {
    volatile double v = x[0];
    char text[8] = "a\0b";
    const double *p = (double[]){x[1], y[1], 3};
    div_t parts = div(7, 2);
    int k = 4;
    v *= v, k *= 1.6;
    for (const double *end = p + 2; p++ != end;)
        v *= p[-1];
    return v * k * toupper(text[2]) * y[parts.quot];
}
