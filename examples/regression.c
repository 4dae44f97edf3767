/* Finds y = 3x + 2 from examples, by gradient descent. */
#include <cotan.h>

static ct_val loss(ct_val params, ct_val data) {
    ct_val y = ct_add(ct_matmul(ct_get(data, "x"), ct_get(params, "w")), ct_get(params, "b"));
    return ct_mean(ct_square(ct_sub(y, ct_get(data, "y"))), CT_ALL);
}

int main(void) {
    ct_scope all = ct_enter();
    ct_val x = ct_random_normal(ct_random_key(0), CT_SHAPE(100, 1), CT_F32);
    ct_val data = ct_eval(CT_DICT("x", x, "y", ct_add(ct_mul(3, ct_at(x, ":, 0")), 2)));
    ct_val params = CT_DICT("w", ct_zeros(CT_SHAPE(1), CT_F32), "b", ct_scalar(0, CT_F32));
    ct_fn gradient = ct_compile(ct_grad(ct_function(loss)));

    ct_scope steps = ct_enter();
    for (int i = 0; i < 1000; i++)
        params = ct_sweep(steps, ct_sub(params, ct_mul(0.1, ct_call(gradient, params, data))));

    ct_print(params);
    return ct_leave(all);
}
