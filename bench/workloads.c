#include "workloads.h"

static ct_val rosenbrock_loss(ct_val w, ct_val data) {
    (void)data;
    ct_val head = ct_at(ct_nth(w, 0), ":-1"), tail = ct_at(ct_nth(w, 0), "1:");
    ct_val valley = ct_mul(100, ct_square(ct_sub(tail, ct_square(head))));
    return ct_sum(ct_add(valley, ct_square(ct_sub(1, head))), CT_ALL);
}

static Problem rosenbrock(void) {
    return gradient_of(rosenbrock_loss, CT_LIST(fill_as(CT_SHAPE(100), 1, 1, CT_F64)), CT_NONE);
}

static ct_val logistic_loss(ct_val w, ct_val data) {
    ct_val z = ct_matmul(ct_get(data, "x"), ct_nth(w, 0));
    return ct_mean(ct_sub(ct_softplus(z), ct_mul(ct_get(data, "y"), z)), CT_ALL);
}

static Problem logistic(void) {
    enum { N = 20000 };
    ct_val y = ct_cast(ct_greater(fill(CT_SHAPE(N), 2, 1), 0), CT_F32);
    return gradient_of(logistic_loss, CT_LIST(fill(CT_SHAPE(64), 3, 0.1)),
                       CT_DICT("x", fill(CT_SHAPE(N, 64), 1, 1), "y", y));
}

static ct_val rowwise_loss(ct_val w, ct_val data) {
    (void)data;
    ct_val normalized = ct_layer_norm(ct_nth(w, 0), ct_nth(w, 1), ct_nth(w, 2), 1e-5);
    return ct_mean(ct_logsumexp(ct_gelu(normalized), CT_AXES(-1)), CT_ALL);
}

static Problem rowwise(void) {
    return gradient_of(rowwise_loss,
                       CT_LIST(fill(CT_SHAPE(2048, 1024), 1, 1), fill(CT_SHAPE(1024), 2, 1),
                               fill(CT_SHAPE(1024), 3, 1)),
                       CT_NONE);
}

static ct_val dense(ct_val x, ct_val w, int first) {
    return ct_add(ct_matmul(x, ct_nth(w, first)), ct_nth(w, first + 1));
}

static ct_val mlp_loss(ct_val w, ct_val data) {
    ct_val z = dense(ct_tanh(dense(ct_tanh(dense(ct_get(data, "x"), w, 0)), w, 2)), w, 4);
    ct_val picked = ct_sum(ct_mul(z, ct_get(data, "y")), CT_AXES(-1));
    return ct_mean(ct_sub(ct_logsumexp(z, CT_AXES(-1)), picked), CT_ALL);
}

static Problem mlp(void) {
    ct_val w = CT_LIST(fill(CT_SHAPE(784, 256), 2, 0.05), fill(CT_SHAPE(256), 3, 0.05),
                       fill(CT_SHAPE(256, 256), 4, 0.05), fill(CT_SHAPE(256), 5, 0.05),
                       fill(CT_SHAPE(256, 10), 6, 0.05), fill(CT_SHAPE(10), 7, 0.05));
    ct_val y = ct_one_hot(ct_remainder(ct_arange(128, CT_I32), 10), 10, CT_F32);
    return gradient_of(mlp_loss, w, CT_DICT("x", fill(CT_SHAPE(128, 784), 1, 1), "y", y));
}

enum { LSTM_UNITS = 64 };

static ct_val lstm_step(ct_val carry_and_input, ct_val w) {
    ct_val state = ct_nth(carry_and_input, 0), x = ct_nth(carry_and_input, 1);
    ct_val z = ct_add(ct_add(ct_matmul(x, ct_nth(w, 0)), ct_matmul(ct_nth(state, 0), ct_nth(w, 1))),
                      ct_nth(w, 2));
    ct_val gates = ct_split(z, 4, 1);
    ct_val cell = ct_add(ct_mul(ct_sigmoid(ct_nth(gates, 1)), ct_nth(state, 1)),
                         ct_mul(ct_sigmoid(ct_nth(gates, 0)), ct_tanh(ct_nth(gates, 2))));
    return CT_LIST(CT_LIST(ct_mul(ct_sigmoid(ct_nth(gates, 3)), ct_tanh(cell)), cell), CT_NONE);
}

static ct_val lstm_loss(ct_val w, ct_val inputs) {
    ct_val zero = ct_zeros(CT_SHAPE(16, LSTM_UNITS), CT_F32);
    ct_val state = ct_nth(ct_scan(ct_function(lstm_step), CT_LIST(zero, zero), inputs, w, 0), 0);
    return ct_sum(ct_square(ct_nth(state, 0)), CT_ALL);
}

static Problem lstm(void) {
    enum { N = LSTM_UNITS, GATES = 4 * N };
    return gradient_of(lstm_loss,
                       CT_LIST(fill(CT_SHAPE(N, GATES), 2, 0.1), fill(CT_SHAPE(N, GATES), 3, 0.1),
                               fill(CT_SHAPE(GATES), 4, 0.1)),
                       fill(CT_SHAPE(32, 16, N), 1, 1));
}

/* On [batch, time, head, depth]. */
static ct_val causal_attention(ct_val q, ct_val k, ct_val v) {
    ct_attention_options causal = {.causal = true};
    return ct_swapaxes(
        ct_attention(ct_swapaxes(q, 1, 2), ct_swapaxes(k, 1, 2), ct_swapaxes(v, 1, 2), &causal), 1,
        2);
}

static ct_val attention_loss(ct_val w, ct_val data) {
    (void)data;
    return ct_mean(ct_square(causal_attention(ct_nth(w, 0), ct_nth(w, 1), ct_nth(w, 2))), CT_ALL);
}

static Problem attention(void) {
    ct_shape shape = CT_SHAPE(2, 512, 8, 64);
    return gradient_of(attention_loss,
                       CT_LIST(fill(shape, 1, 1), fill(shape, 2, 1), fill(shape, 3, 1)), CT_NONE);
}

enum { LAYERS = 4, BATCH = 8, TIME = 128, WIDTH = 128, HEADS = 4, MATRICES = 4 * LAYERS };

static ct_val standardized(ct_val x) { return ct_layer_norm(x, CT_NONE, CT_NONE, 1e-5); }

static ct_val transformer_loss(ct_val w, ct_val x) {
    for (int k = 0; k < MATRICES; k += 4) {
        ct_val qkv = ct_reshape(ct_matmul(standardized(x), ct_nth(w, k)),
                                CT_SHAPE(BATCH, TIME, 3, HEADS, -1));
        ct_val mixed =
            causal_attention(ct_at(qkv, ":, :, 0"), ct_at(qkv, ":, :, 1"), ct_at(qkv, ":, :, 2"));
        x = ct_add(x, ct_matmul(ct_reshape(mixed, CT_SHAPE(BATCH, TIME, WIDTH)), ct_nth(w, k + 1)));
        x = ct_add(
            x, ct_matmul(ct_gelu(ct_matmul(standardized(x), ct_nth(w, k + 2))), ct_nth(w, k + 3)));
    }
    return ct_mean(ct_square(x), CT_ALL);
}

static Problem transformer(void) {
    const int64_t rows[] = {1, 1, 1, 4}, columns[] = {3, 1, 4, 1};
    ct_val w[MATRICES];
    for (int i = 0; i < MATRICES; i++)
        w[i] = fill(CT_SHAPE(rows[i % 4] * WIDTH, columns[i % 4] * WIDTH), i + 2, 0.03);
    return gradient_of(transformer_loss, ct_list(MATRICES, w),
                       fill(CT_SHAPE(BATCH, TIME, WIDTH), 1, 1));
}

static ct_val one_example_loss(ct_val w, ct_val x) {
    return ct_square(ct_sub(ct_matmul(ct_tanh(ct_matmul(x, ct_nth(w, 0))), ct_nth(w, 1)), 1));
}

/* The mean of per-example gradients, each clipped to norm 1. */
static ct_val clipped_gradients(ct_val w, ct_val x) {
    ct_val each = ct_call(ct_vmap(ct_grad(ct_function(one_example_loss)), CT_UNMAPPED, 0), w, x);
    ct_val first = ct_nth(each, 0), second = ct_nth(each, 1);
    ct_val norm = ct_sqrt(
        ct_add(ct_sum(ct_square(first), CT_AXES(1, 2)), ct_sum(ct_square(second), CT_AXES(1))));
    ct_val scale = ct_div(1, ct_maximum(norm, 1));
    return CT_LIST(ct_mean(norm, CT_ALL),
                   CT_LIST(ct_mean(ct_mul(first, ct_at(scale, ":, None, None")), CT_AXES(0)),
                           ct_mean(ct_mul(second, ct_at(scale, ":, None")), CT_AXES(0))));
}

static Problem per_example(void) {
    return (Problem){ct_function(clipped_gradients),
                     CT_LIST(fill(CT_SHAPE(64, 64), 2, 0.1), fill(CT_SHAPE(64), 3, 0.1)),
                     fill(CT_SHAPE(256, 64), 1, 1)};
}

static ct_val pair_energy(ct_val x, ct_val data) {
    (void)data;
    ct_val r = ct_reshape(x, CT_SHAPE(-1, 3));
    ct_val squared = ct_sum(ct_square(ct_sub(ct_at(r, ":, None"), ct_at(r, "None"))), CT_AXES(-1));
    return ct_sum(ct_div(1, ct_sqrt(ct_add(squared, 0.5))), CT_ALL);
}

static ct_val energy_hessian(ct_val w, ct_val data) {
    ct_val h = ct_call(ct_hessian(ct_function(pair_energy)), ct_nth(w, 0), data);
    return CT_LIST(ct_mean(ct_square(h), CT_ALL), CT_LIST(h));
}

static Problem hessian(void) {
    return (Problem){ct_function(energy_hessian), CT_LIST(fill_as(CT_SHAPE(96), 1, 1, CT_F64)),
                     CT_NONE};
}

static ct_val heat_step(ct_val field_and_rate, ct_val data) {
    (void)data;
    ct_val u = ct_nth(field_and_rate, 0), c = ct_at(u, "1:-1, 1:-1");
    ct_val around =
        ct_add(ct_add(ct_add(ct_at(u, "2:, 1:-1"), ct_at(u, ":-2, 1:-1")), ct_at(u, "1:-1, 2:")),
               ct_at(u, "1:-1, :-2"));
    ct_val change = ct_add(ct_sub(around, ct_mul(4, c)), ct_mul(c, ct_sub(1, ct_mul(c, c))));
    return CT_LIST(ct_set(u, ct_add(c, ct_mul(ct_nth(field_and_rate, 1), change)), "1:-1, 1:-1"),
                   CT_NONE);
}

static ct_val heat_loss(ct_val w, ct_val rates) {
    ct_val last = ct_nth(ct_scan(ct_function(heat_step), ct_nth(w, 0), rates, CT_NONE, 0), 0);
    return ct_mean(ct_square(last), CT_ALL);
}

static Problem heat(void) {
    return gradient_of(heat_loss, CT_LIST(fill(CT_SHAPE(256, 256), 1, 1)),
                       ct_full(CT_SHAPE(32), 0.1, CT_F32));
}

const Workload workloads[] = {{"rosenbrock", rosenbrock},
                              {"logistic", logistic},
                              {"rowwise", rowwise},
                              {"mlp", mlp},
                              {"lstm", lstm},
                              {"attention", attention},
                              {"transformer", transformer},
                              {"per_example", per_example},
                              {"hessian", hessian},
                              {"heat", heat},
                              {"options", options},
                              {"kalman", kalman},
                              {"convnet", convnet},
                              {"gaussian_process", gaussian_process},
                              {"message_passing", message_passing}};
const int workload_count = sizeof workloads / sizeof workloads[0];
