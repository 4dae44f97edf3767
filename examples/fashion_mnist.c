/* Trains a classifier of clothes on Fashion-MNIST (Han Xiao, Kashif Rasul and Roland Vollgraf,
 * Zalando Research), as Debian's dataset-fashion-mnist installs it.
 *
 *     fashion_mnist [FOLDER] */
#include <cotan.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum { PIXELS = 28 * 28, HIDDEN = 256, CLASSES = 10 };
enum { TRAINING_IMAGES = 60000, TEST_IMAGES = 10000, BATCH = 100, EPOCHS = 8 };
enum { STEPS_AN_EPOCH = TRAINING_IMAGES / BATCH, STEPS = EPOCHS * STEPS_AN_EPOCH };

/* ---- The model ---- */

static ct_val new_layer(ct_val key, int inputs, int outputs) {
    ct_val noise = ct_random_normal(key, CT_SHAPE(inputs, outputs), CT_F32);
    return CT_DICT("w", ct_mul(noise, sqrt(2.0 / inputs)), "b",
                   ct_zeros(CT_SHAPE(outputs), CT_F32));
}

static ct_val dense(ct_val layer, ct_val x) {
    return ct_add(ct_matmul(x, ct_get(layer, "w")), ct_get(layer, "b"));
}

static ct_val logits(ct_val params, ct_val images) {
    ct_val x = ct_div(images, 255);
    return dense(ct_get(params, "output"), ct_gelu(dense(ct_get(params, "hidden"), x)));
}

static ct_val cross_entropy(ct_val params, ct_val batch) {
    ct_val log_chances = ct_log_softmax(logits(params, ct_get(batch, "images")), CT_AXES(-1));
    ct_val truth = ct_one_hot(ct_get(batch, "labels"), CLASSES, CT_F32);
    return ct_neg(ct_mean(ct_sum(ct_mul(truth, log_chances), CT_AXES(-1)), CT_ALL));
}

static double accuracy(ct_val params, ct_val set) {
    ct_val guesses = ct_argmax(logits(params, ct_get(set, "images")), CT_AXES(-1));
    return ct_item(ct_mean(ct_equal(guesses, ct_get(set, "labels")), CT_ALL));
}

/* ---- Training ---- */

/* Gradient descent with momentum. Elementwise ops map over the whole tree of parameters. */
static ct_val train_step(ct_val state, ct_val data) {
    ct_val set = ct_get(data, "set"), rows = ct_get(data, "rows"), params = ct_get(state, "params");
    ct_val batch = CT_DICT("images", ct_take(ct_get(set, "images"), rows, 0), "labels",
                           ct_take(ct_get(set, "labels"), rows, 0));
    ct_val both = ct_call(ct_value_and_grad(ct_function(cross_entropy)), params, batch);
    ct_val velocity = ct_add(ct_mul(0.9, ct_get(state, "velocity")), ct_nth(both, 1));
    return CT_DICT("params", ct_sub(params, ct_mul(ct_get(data, "rate"), velocity)), "velocity",
                   velocity, "loss",
                   ct_add(ct_mul(0.98, ct_get(state, "loss")), ct_mul(0.02, ct_nth(both, 0))));
}

/* Redraws one line on a terminal, and prints a line an epoch anywhere else. */
static void show_progress(int done, ct_val loss) {
    bool redraws = isatty(STDOUT_FILENO);
    if (done % (redraws ? 50 : STEPS_AN_EPOCH) != 0)
        return;
    printf("%s[%-30.*s] epoch %d/%d, loss %.3f%s", redraws ? "\r" : "", 30 * done / STEPS,
           "##############################", (done - 1) / STEPS_AN_EPOCH + 1, EPOCHS, ct_item(loss),
           redraws && done < STEPS ? "" : "\n");
    fflush(stdout);
}

static ct_val train(ct_val set) {
    ct_val keys = ct_eval(ct_random_split(ct_random_key(1), 3));
    ct_val params = CT_DICT("hidden", new_layer(ct_nth(keys, 0), PIXELS, HIDDEN), "output",
                            new_layer(ct_nth(keys, 1), HIDDEN, CLASSES));
    ct_val state = CT_DICT("params", params, "velocity", ct_zeros_like(params), "loss",
                           ct_scalar(log(CLASSES), CT_F32));
    ct_fn step = ct_compile(ct_function(train_step));

    for (int epoch = 0, done = 0; epoch < EPOCHS; epoch++) {
        ct_val order =
            ct_eval(ct_random_permutation(ct_random_fold(ct_nth(keys, 2), epoch), TRAINING_IMAGES));
        ct_scope steps = ct_enter();
        for (int first = 0; first < TRAINING_IMAGES && !ct_error(state); first += BATCH) {
            ct_val data = CT_DICT("set", set, "rows", ct_at(order, "%d:%d", first, first + BATCH),
                                  "rate", ct_scalar(0.05 * (STEPS - done) / STEPS, CT_F32));
            /* Frees everything that this step made, but the new state. */
            state = ct_sweep(steps, ct_call(step, state, data));
            show_progress(++done, ct_get(state, "loss"));
        }
    }
    return ct_get(state, "params");
}

/* ---- The data ---- */

/* An IDX file is a header of four bytes and four more for each axis, and then the bytes. */
static ct_val read_idx(const char *folder, const char *set, const char *kind, ct_shape shape) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s-%s-ubyte.gz", folder, set, kind);
    int header = shape.rank == 1 ? 8 : 16,
        size = (int)(shape.dims[0] * (shape.rank == 1 ? 1 : PIXELS));
    unsigned char *bytes = malloc((size_t)header + (size_t)size + 1);
    gzFile file = gzopen(path, "rb");
    bool whole =
        bytes && file && gzread(file, bytes, (unsigned)(header + size + 1)) == header + size;
    ct_val array = gzclose(file) == Z_OK && whole
                       ? ct_array(bytes + header, shape, CT_U8)
                       : ct_fail("%s is missing or damaged; install dataset-fashion-mnist", path);
    free(bytes);
    return array;
}

static ct_val read_set(const char *folder, const char *set, int count) {
    return CT_DICT("images", read_idx(folder, set, "images-idx3", CT_SHAPE(count, PIXELS)),
                   "labels", read_idx(folder, set, "labels-idx1", CT_SHAPE(count)));
}

int main(int count, char **arguments) {
    const char *folder = count > 1 ? arguments[1] : "/usr/share/datasets/fashion-mnist";
    struct timespec start, end;
    timespec_get(&start, TIME_UTC);
    ct_scope all = ct_enter();
    ct_val params = train(read_set(folder, "train", TRAINING_IMAGES));
    ct_val test = read_set(folder, "t10k", TEST_IMAGES);
    const char *error = ct_error(CT_LIST(params, test));
    if (error) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    double score = accuracy(params, test);
    timespec_get(&end, TIME_UTC);
    printf("test accuracy %.1f%% after %.1f s\n", 100 * score,
           difftime(end.tv_sec, start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec));
    return ct_leave(all);
}
