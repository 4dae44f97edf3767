/* What a ct_val stands for. A value is an Object: NULL for CT_NONE, a Node for an ordinary real
 * array, or one of the types below. */
#ifndef COTAN_VALUE_VALUE_H
#define COTAN_VALUE_VALUE_H

#include "graph/node.h"

typedef Object Value;

/* A complex array is a real and an imaginary part, so no primitive, rule or kernel is complex. */
typedef struct {
    union {
        struct {
            Node *real, *imaginary; /* the latter may be NULL */
        };
        Node *parts[2];
    };
    bool frozen;
} Array;

#define EACH_PART(array, part) \
    for (Node * *(part) = (array).parts; (part) < (array).parts + 2 && *(part); (part)++)

static inline Array real_array(Node *node) { return (Array){.real = node}; }
static inline Array complex_array(Node *real, Node *imaginary) {
    return (Array){.real = real, .imaginary = imaginary};
}
ct_dtype array_dtype(Array array);
/* The dtype of each part. */
ct_dtype part_dtype(ct_dtype dtype);
const char *array_text(Array array);

/* A number standing for an operand, or a plain leaf. */
typedef enum {
    NUMBER_BOOL,
    NUMBER_INT,
    NUMBER_UINT,
    NUMBER_DOUBLE,
    NUMBER_COMPLEX,
    PLAIN_INT,
    PLAIN_PTR
} AtomKind;

typedef struct {
    Object object;
    AtomKind kind;
    Element value;
    double imaginary;
} Atom;

/* A dict's keys, in order. Dicts made from one another share them. */
typedef struct {
    Object object;
    Digest digest;
    char *names[];
} Keys;

typedef struct {
    Object object;
    int count, depth;
    int64_t leaf_count;
    Keys *keys; /* NULL in a list */
    Value *items[];
} Tree;

extern const Class atom_class, tree_class;

static inline Tree *as_tree(const Value *value) {
    return value && value->type == &tree_class ? (Tree *)value : NULL;
}
static inline const Atom *as_atom(const Value *value) {
    return value && value->type == &atom_class ? (const Atom *)value : NULL;
}
static inline bool is_plain(const Value *value) {
    return as_atom(value) && as_atom(value)->kind >= PLAIN_INT;
}
/* A plain integer counts. */
static inline bool is_number(const Value *value) {
    return as_atom(value) && as_atom(value)->kind != PLAIN_PTR;
}
bool is_array(const Value *value);
/* For messages: "a list of 2", "f32[3]". */
const char *value_text(const Value *value);

Value *atom_new(AtomKind kind, Element value);
Value *array_value(Array array);
static inline Value *node_value(Node *node) { return &node->object; }

/* An array, or a number as a 0-d array. Anything else fails. */
Array array_of(const Value *value);
/* The same, and not complex. */
Node *real_of(const Value *value);
/* The dtype that a number has alone. */
ct_dtype number_dtype(const Atom *number);
/* Fails if an integer does not fit. */
Array number_as(const Atom *number, ct_dtype dtype);
/* A number becomes an array; anything else stays. */
Value *without_number(Value *value);

#endif
