#include "agreement.h"

#include "harness.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A state is the memory of both pointers, then the result. */
enum {
    MEMORY = 2 * CASE_LENGTH,
    SIZE = MEMORY + 1,
    WIDTH = 3,
    MOST_CASES = 256,
    LONGEST_NAME = 64
};

typedef struct {
    double at[SIZE];
} State;

typedef struct {
    void *library;
    const char *name;
    int offset; /* of y from x */
    Coverage coverage;
    Tally *tally;
    State point, seed;
} Trial;

typedef double Primal(double *, double *);
typedef double Forward(double *, double *, double *, double *, double *);
typedef double Reverse(double *, double *, double *, double *, double);
typedef double AnyWidth(double *, double *, double *, double *, double *, int);
typedef double Second(double *, double *, double *, double *, double *, double *, double *,
                      double *, double, double *);

static void *variant(const Trial *trial, const char *suffix) {
    char name[2 * LONGEST_NAME];
    snprintf(name, sizeof name, "%s%s", trial->name, suffix);
    void *function = dlsym(trial->library, name);
    if (!function)
        abort();
    return function;
}

static State random_state(double low) {
    State state;
    for (int i = 0; i < SIZE; i++)
        state.at[i] = low + drand48();
    return state;
}

static State primal(const Trial *trial, State state) {
    state.at[MEMORY] = ((Primal *)variant(trial, ""))(state.at, state.at + trial->offset);
    return state;
}

static double largest(const State *state) {
    double size = 1;
    for (int i = 0; i < SIZE; i++)
        size = fmax(size, fabs(state->at[i]));
    return size;
}

static int first_difference(State a, State b, double tolerance) {
    for (int i = 0; i < SIZE; i++)
        if (!(fabs(a.at[i] - b.at[i]) <= tolerance * largest(&b)))
            return i;
    return -1;
}

static void expect(const Trial *trial, const char *what, State got, State wanted,
                   double tolerance) {
    int i = first_difference(got, wanted, tolerance);
    if (i < 0)
        return;
    trial->tally->failures++;
    fprintf(stderr, "%s, y = x + %d: %s, element %d: %.15g, not %.15g\n", trial->name,
            trial->offset, what, i, got.at[i], wanted.at[i]);
}

static void expect_primal(const Trial *trial, const char *what, State got) {
    expect(trial, what, got, primal(trial, trial->point), 1e3 * trial->coverage.precision);
}

static State forward(const Trial *trial, State tangent) {
    State state = trial->point;
    state.at[MEMORY] =
        ((Forward *)variant(trial, "_fwd"))(state.at, tangent.at, state.at + trial->offset,
                                            tangent.at + trial->offset, &tangent.at[MEMORY]);
    expect_primal(trial, "the primal of forward mode", state);
    return tangent;
}

static State reverse_at(const Trial *trial, State *state, State seed) {
    state->at[MEMORY] = ((Reverse *)variant(trial, "_rev"))(
        state->at, seed.at, state->at + trial->offset, seed.at + trial->offset, seed.at[MEMORY]);
    seed.at[MEMORY] = 0;
    return seed;
}

static State reverse(const Trial *trial, State seed) {
    State state = trial->point, gradient = reverse_at(trial, &state, seed);
    expect_primal(trial, "the primal of reverse mode", state);
    return gradient;
}

static State gradient(const Trial *trial, State state) {
    return reverse_at(trial, &state, trial->seed);
}

static State difference(const Trial *trial, State (*function)(const Trial *, State),
                        State direction, double step) {
    State ends[2] = {trial->point, trial->point}, slope;
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < MEMORY; i++)
            ends[side].at[i] += (side ? -step : step) * direction.at[i];
        ends[side] = function(trial, ends[side]);
    }
    for (int i = 0; i < SIZE; i++)
        slope.at[i] = (ends[0].at[i] - ends[1].at[i]) / (2 * step);
    return slope;
}

/* Where two steps disagree there is a kink or a jump nearby, and so no reference. Nor is there one
 * where a value has grown so large that its sine is noise. */
static void expect_slope(const Trial *trial, const char *what, State got,
                         State (*function)(const Trial *, State), State direction) {
    double step = cbrt(trial->coverage.precision) / 4,
           tolerance = 20 * sqrt(trial->coverage.precision);
    State coarse = difference(trial, function, direction, step),
          fine = difference(trial, function, direction, step / 3);
    if (first_difference(coarse, fine, tolerance / 4) >= 0 || largest(&fine) > 1e9)
        trial->tally->rough++;
    else
        expect(trial, what, got, fine, tolerance);
}

/* Element i of direction v is at [v * lane_step + i * element_step]. */
static void check_batch(const Trial *trial, const char *suffix, bool is_forward, int lane_step,
                        int element_step) {
    State state = trial->point, given[WIDTH];
    double shadow[WIDTH * MEMORY], last[WIDTH];
    for (int v = 0; v < WIDTH; v++) {
        given[v] = random_state(-0.5);
        last[v] = given[v].at[MEMORY];
        for (int i = 0; i < MEMORY; i++)
            shadow[v * lane_step + i * element_step] = given[v].at[i];
    }
    double *y = state.at + trial->offset, *d_y = shadow + trial->offset * element_step;
    state.at[MEMORY] =
        strstr(suffix, "any")
            ? ((AnyWidth *)variant(trial, suffix))(state.at, shadow, y, d_y, last, WIDTH)
            : ((Forward *)variant(trial, suffix))(state.at, shadow, y, d_y, last);
    expect_primal(trial, suffix, state);
    for (int v = 0; v < WIDTH; v++) {
        State got = {.at[MEMORY] = is_forward ? last[v] : 0};
        for (int i = 0; i < MEMORY; i++)
            got.at[i] = shadow[v * lane_step + i * element_step];
        expect(trial, suffix, got, (is_forward ? forward : reverse)(trial, given[v]),
               1e4 * trial->coverage.precision);
    }
}

static void check_second_order(const Trial *trial) {
    State direction = random_state(-0.5), state = trial->point, tangent = direction,
          seed = trial->seed, product = {0};
    int y = trial->offset;
    double unused;
    ((Second *)variant(trial, "_rev_fwd"))(state.at, tangent.at, seed.at, product.at, state.at + y,
                                           tangent.at + y, seed.at + y, product.at + y,
                                           seed.at[MEMORY], &unused);
    expect_slope(trial, "forward over reverse", product, gradient, direction);
}

static void check_trial(const Trial *trial) {
    State direction = random_state(-0.5), slope = forward(trial, direction), transposed = {0};
    expect_slope(trial, "forward mode", slope, primal, direction);
    for (int i = 0; i < MEMORY; i++) {
        State unit = {0};
        unit.at[i] = 1;
        State column = forward(trial, unit);
        for (int k = 0; k < SIZE; k++)
            transposed.at[i] += column.at[k] * trial->seed.at[k];
    }
    expect(trial, "reverse mode", reverse(trial, trial->seed), transposed,
           1e5 * trial->coverage.precision);
    if (trial->coverage.batches) {
        check_batch(trial, "_fwd_dupv", true, MEMORY, 1);
        check_batch(trial, "_rev_dupv", false, MEMORY, 1);
    }
    if (trial->coverage.lanes) {
        check_batch(trial, "_fwd_any", true, 1, WIDTH);
        check_batch(trial, "_rev_any", false, 1, WIDTH);
    }
    if (trial->coverage.second_order)
        check_second_order(trial);
}

typedef enum { ALL_FIRST_ORDER, GRADIENTS, OF_GRADIENTS } Round;

static void write_requests(FILE *file, const char *name, Coverage coverage, Round round) {
    if (round != ALL_FIRST_ORDER) {
        fprintf(file,
                round == GRADIENTS ? "/* cotan: --fn %s --reverse --dup x,y */\n"
                                   : "/* cotan: --fn %s_rev --forward --dup x,d_x,y,d_y */\n",
                name);
        return;
    }
    for (int i = 0; i < 2; i++) {
        const char *mode = i ? "--reverse" : "--forward", *suffix = i ? "rev" : "fwd";
        fprintf(file, "/* cotan: --fn %s %s --dup x,y */\n", name, mode);
        if (coverage.batches)
            fprintf(file, "/* cotan: --fn %s %s --width 3 --dupv x:16,y:16 --name %s_%s_dupv */\n",
                    name, mode, name, suffix);
        if (coverage.lanes)
            fprintf(file, "/* cotan: --fn %s %s --width any --lanes x,y --name %s_%s_any */\n",
                    name, mode, name, suffix);
    }
}

static bool differentiate(char (*names)[LONGEST_NAME], int count, Coverage coverage, Round round) {
    static const char *const outputs[] = {"first.c", "gradients.c", "second.c"};
    FILE *requests = create_file("requests.c");
    fprintf(requests, "#include \"%s\"\n", round == OF_GRADIENTS ? outputs[GRADIENTS] : "cases.c");
    for (int i = 0; i < count; i++)
        write_requests(requests, names[i], coverage, round);
    fclose(requests);
    int status = run(COTAN_TOOL, "diff", "requests.c -o %s -- -D_GNU_SOURCE", outputs[round]);
    if (status)
        fprintf(stderr, "cotan exits with %d:\n%.4000s\n", status, file_text("log.txt"));
    return status == 0;
}

void check_cases(Coverage coverage, Tally *tally) {
    static char names[MOST_CASES][LONGEST_NAME];
    int count = 0;
    for (const char *at = file_text("cases.c");
         count < MOST_CASES && (at = strstr(at, "\ndouble case_")); at++)
        count += sscanf(at, "\ndouble %63[a-z_0-9]", names[count]);
    const char *compiler = getenv("CC") ? getenv("CC") : C_COMPILER;
    bool is_built = true;
    for (Round round = 0; round <= (coverage.second_order ? OF_GRADIENTS : ALL_FIRST_ORDER);
         round++)
        is_built = is_built && differentiate(names, count, coverage, round);
    is_built = is_built && compile(compiler, "-w -D_GNU_SOURCE -fPIC -c cases.c") &&
               compile(compiler, "-std=c11 -fPIC -shared -o cases.so cases.o first.c %s -lm %s",
                       coverage.second_order ? "second.c" : "", coverage.libraries);
    void *library = is_built ? dlopen("./cases.so", RTLD_NOW) : NULL;
    if (is_built && !library)
        fprintf(stderr, "%s\n", dlerror());
    tally->failures += !library;
    static const int offsets[] = {CASE_LENGTH, 0, 3};
    for (int i = 0; library && i < 3 * count; i++)
        check_trial(&(Trial){library, names[i / 3], offsets[i % 3], coverage, tally,
                             random_state(0.5), random_state(-0.5)});
    tally->cases += count;
    if (library)
        dlclose(library);
}
