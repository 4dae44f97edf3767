/* What `cotan diff` is asked for, on its command line or in annotations. */
#ifndef COTAN_CDIFF_COMMAND_REQUEST_H
#define COTAN_CDIFF_COMMAND_REQUEST_H

#include "cdiff/front/program.h"

/* One item of --dup, --dup-only, --dupv or --lanes. */
typedef struct {
    const char *path, *type, *stride; /* the last two may be NULL */
    enum { SEPARATE, STRIDED, INTERLEAVED } layout;
} Shadowed;

/* NAME=FUNCTION, or a name alone. */
typedef struct {
    const char *name, *function;
    IrLocation location;
} Pairing;

typedef VECTOR(Pairing) Pairings;

typedef struct {
    const char *function, *name;
    enum { NO_MODE, FORWARD, REVERSE } mode;
    int width; /* 0 if it is not given; or ANY_WIDTH */
    VECTOR(Shadowed) shadowed;
    Pairings binds;
    IrLocation location; /* of its annotation */
} Request;

typedef struct {
    Sources sources;
    VECTOR(Request) requests;
    Pairings rules, models, constants;
    const char *output, *depfile;
    bool is_whole_file, wants_help;
} Job;

extern const char diff_usage[];

/* `words` follow "diff". */
Job job_from_command(Words words);
/* Takes the rules of every annotation, and their requests if the command line has none. */
void job_add_annotations(Job *job, const Program *program);

#endif
