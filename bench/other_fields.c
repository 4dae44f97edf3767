/* Workloads from other fields, written after the tuning. */
#include "workloads.h"

#include <math.h>

static ct_val normal_cdf(ct_val x) { return ct_mul(0.5, ct_add(1, ct_erf(ct_mul(x, M_SQRT1_2)))); }

/* A book of European calls, by Black and Scholes; the gradient is their deltas and vegas. */
static ct_val book_value(ct_val w, ct_val terms) {
    ct_val spot = ct_nth(w, 0), strike = ct_nth(terms, 0), time = ct_nth(terms, 1);
    ct_val spread = ct_mul(ct_nth(w, 1), ct_sqrt(time));
    ct_val d = ct_add(ct_div(ct_add(ct_log(ct_div(spot, strike)), ct_mul(0.03, time)), spread),
                      ct_mul(0.5, spread));
    ct_val paid =
        ct_mul(ct_mul(strike, ct_exp(ct_mul(-0.03, time))), normal_cdf(ct_sub(d, spread)));
    return ct_sum(ct_sub(ct_mul(spot, normal_cdf(d)), paid), CT_ALL);
}

static ct_val around(double centre, int seed) {
    return ct_add(centre, fill_as(CT_SHAPE(100000), seed, centre / 2, CT_F64));
}

Problem options(void) {
    return gradient_of(book_value, CT_LIST(around(100, 1), around(0.3, 2)),
                       CT_LIST(around(100, 3), around(1, 4)));
}

static ct_val sandwich(ct_val a, ct_val middle) {
    return ct_matmul(ct_matmul(a, middle), ct_transpose(a, CT_ALL));
}

static ct_val kalman_step(ct_val state_and_observation, ct_val w) {
    ct_val state = ct_nth(state_and_observation, 0), a = ct_nth(w, 0), h = ct_nth(w, 1);
    ct_val mean = ct_matmul(a, ct_nth(state, 0)),
           p = ct_add(sandwich(a, ct_nth(state, 1)), ct_eye(6, CT_F64));
    ct_val miss = ct_sub(ct_nth(state_and_observation, 1), ct_matmul(h, mean));
    ct_val s = ct_add(sandwich(h, p), ct_eye(3, CT_F64)), seen = ct_matmul(h, p);
    ct_val gain = ct_transpose(ct_solve(s, seen), CT_ALL);
    ct_val cost = ct_add(ct_matmul(miss, ct_solve(s, miss)), ct_logdet(s));
    return CT_LIST(CT_LIST(ct_add(mean, ct_matmul(gain, miss)), ct_sub(p, ct_matmul(gain, seen)),
                           ct_add(ct_nth(state, 2), cost)),
                   CT_NONE);
}

static ct_val kalman_loss(ct_val w, ct_val observations) {
    ct_val start = CT_LIST(ct_zeros(CT_SHAPE(6), CT_F64), ct_eye(6, CT_F64), 0.0);
    return ct_nth(ct_nth(ct_scan(ct_function(kalman_step), start, observations, w, 0), 0), 2);
}

Problem kalman(void) {
    return gradient_of(
        kalman_loss,
        CT_LIST(fill_as(CT_SHAPE(6, 6), 1, 0.3, CT_F64), fill_as(CT_SHAPE(3, 6), 2, 1, CT_F64)),
        fill_as(CT_SHAPE(50, 3), 3, 1, CT_F64));
}

static ct_val convnet_loss(ct_val w, ct_val x) {
    for (int layer = 0; layer < 2; layer++)
        x = ct_max_pool(ct_tanh(ct_conv2d(x, ct_nth(w, layer), NULL)), CT_SHAPE(2, 2), NULL);
    return ct_mean(ct_logsumexp(ct_matmul(ct_reshape(x, CT_SHAPE(32, -1)), ct_nth(w, 2)), -1),
                   CT_ALL);
}

Problem convnet(void) {
    return gradient_of(convnet_loss,
                       CT_LIST(fill(CT_SHAPE(32, 3, 3, 3), 2, 0.1),
                               fill(CT_SHAPE(64, 3, 3, 32), 3, 0.1),
                               fill(CT_SHAPE(2304, 10), 4, 0.1)),
                       fill(CT_SHAPE(32, 30, 30, 3), 1, 1));
}

/* The negative log marginal likelihood, in the inputs' scales. */
static ct_val gaussian_process_loss(ct_val w, ct_val data) {
    ct_val x = ct_mul(ct_nth(data, 0), ct_exp(ct_nth(w, 0))), y = ct_nth(data, 1);
    ct_val distances = ct_sum(ct_square(ct_sub(ct_at(x, ":, None"), x)), -1);
    ct_val factor =
        ct_cholesky(ct_add(ct_exp(ct_neg(distances)), ct_mul(0.1, ct_eye(ct_dim(x, 0), CT_F64))));
    ct_val fit = ct_sum(ct_square(ct_solve_triangular(factor, y, 0)), CT_ALL);
    return ct_add(ct_mul(0.5, fit), ct_sum(ct_log(ct_einsum("ii->i", CT_LIST(factor))), CT_ALL));
}

Problem gaussian_process(void) {
    return gradient_of(
        gaussian_process_loss, CT_LIST(fill_as(CT_SHAPE(5), 1, 0.5, CT_F64)),
        CT_LIST(fill_as(CT_SHAPE(500, 5), 2, 1, CT_F64), fill_as(CT_SHAPE(500, 1), 3, 1, CT_F64)));
}

enum { VERTICES = 5000, EDGES = 50000, FEATURES = 32 };

static ct_val graph_loss(ct_val w, ct_val graph) {
    ct_val h = ct_nth(graph, 0), from = ct_nth(graph, 1), to = ct_nth(graph, 2);
    for (int layer = 0; layer < 2; layer++) {
        ct_val messages =
            ct_tanh(ct_sub(ct_take(ct_matmul(h, ct_nth(w, layer)), from, 0), ct_take(h, to, 0)));
        h = ct_scatter_add(h, ct_mul(0.1, messages), CT_LIST(to));
    }
    return ct_mean(ct_square(h), CT_ALL);
}

Problem message_passing(void) {
    ct_val edges = ct_arange(EDGES, CT_I64), square = fill(CT_SHAPE(2, FEATURES, FEATURES), 2, 0.2);
    return gradient_of(graph_loss, CT_LIST(ct_at(square, "0"), ct_at(square, "1")),
                       CT_LIST(fill(CT_SHAPE(VERTICES, FEATURES), 1, 1),
                               ct_remainder(ct_mul(edges, 7919), VERTICES),
                               ct_remainder(ct_floor_divide(ct_square(edges), 7), VERTICES)));
}
