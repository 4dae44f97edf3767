/* Matrix products of REAL, in register tiles. Below the sizes at which OpenBLAS has paid for its
 * packing, these are faster. */

#define NAMED(name) PASTE(name##_, REAL)
#define Vector NAMED(Vector)
#define Stored NAMED(Stored)
#define Quarter NAMED(Quarter)
#define REAL_BYTES ((int64_t)sizeof(REAL))
#define LANES (VECTOR_BYTES / REAL_BYTES)
#define PANEL (TILE_VECTORS * LANES)
#define TILE_ROWS 6
#define ROW_VECTORS 8
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `i`. */
#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (int i = 0; (i) < (count); (i)++)

typedef REAL Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef REAL Quarter __attribute__((vector_size(16)));
typedef Vector Stored __attribute__((aligned(1), may_alias));

/* `rows` and `vectors` are constants wherever this is inlined, so the sums stay in registers. */
ALWAYS_INLINE void NAMED(tile)(int rows, int vectors, const Product *product) {
    Vector sums[TILE_ROWS][ROW_VECTORS];
    const REAL *a = product->a.data, *b = product->b.data;
    int64_t a_row = product->a.row_stride, a_step = product->a.column_stride;
    int64_t b_step = product->b.row_stride, depth = product->k;
    UNROLLED (i, rows)
        UNROLLED (v, vectors)
            sums[i][v] = (Vector){0};
#pragma GCC unroll 2
    for (int64_t k = 0; k < depth; k++) {
        Vector row[ROW_VECTORS];
        UNROLLED (v, vectors)
            row[v] = *(const Stored *)(b + k * b_step + v * LANES);
        UNROLLED (i, rows)
            UNROLLED (v, vectors)
                sums[i][v] += a[k * a_step + i * a_row] * row[v];
    }
    REAL *c = product->c.data;
    int64_t c_row = product->c.row_stride;
    bool accumulate = product->accumulate;
    UNROLLED (i, rows) {
        UNROLLED (v, vectors) {
            Stored *result = (Stored *)(c + i * c_row + v * LANES);
            if (accumulate)
                sums[i][v] += *result;
            *result = sums[i][v];
        }
    }
}

ALWAYS_INLINE void NAMED(tile_of_height)(int rows, const Product *product) {
    if (product->n <= LANES)
        NAMED(tile)(rows, 1, product);
    else if (product->n <= 2 * LANES)
        NAMED(tile)(rows, 2, product);
    else if (product->n <= 3 * LANES)
        NAMED(tile)(rows, MIN(3, TILE_VECTORS), product);
    else
        NAMED(tile)(rows, TILE_VECTORS, product);
}

/* At most TILE_ROWS by PANEL. It reads and writes whole vectors. */
static void NAMED(any_tile)(const Product *product) {
    UNROLLED (more, TILE_ROWS)
        if (product->m == TILE_ROWS - more)
            NAMED(tile_of_height)(TILE_ROWS - more, product);
}

static void NAMED(ragged_tile)(Product tile) {
    REAL staged[TILE_ROWS * PANEL];
    Matrix result = tile.c;
    tile.c = (Matrix){staged, PANEL, 1};
    if (tile.accumulate) {
        memset(staged, 0, sizeof staged);
        copy_matrix(tile.c, result, tile.m, tile.n, REAL_BYTES);
    }
    NAMED(any_tile)(&tile);
    copy_matrix(result, tile.c, tile.m, tile.n, REAL_BYTES);
}

static void NAMED(pack)(const Product *block, Matrix *panels, REAL *packed) {
    /* Packing pays only if b is used often, and does not already lie close together. */
    bool usable =
        block->b.column_stride == 1 &&
        (block->m <= 2 * TILE_ROWS || block->k * block->b.row_stride * REAL_BYTES <= 16 << 10);
    int64_t whole = block->n / PANEL;
    bool by_rows = !usable && block->b.column_stride == 1;
    for (int64_t k = 0; k < block->k && by_rows; k++) {
        const REAL *row = (const REAL *)block->b.data + k * block->b.row_stride;
        for (int64_t p = 0; p < whole; p++)
            UNROLLED (v, TILE_VECTORS)
                ((Stored *)(packed + (p * (block->k + 1) + k) * PANEL))[v] =
                    ((const Stored *)(row + p * PANEL))[v];
    }
    for (int64_t p = 0; p * PANEL < block->n; p++) {
        int64_t width = MIN(PANEL, block->n - p * PANEL);
        Matrix source = corner_at(block->b, 0, p * PANEL, REAL_BYTES);
        /* The spare row keeps panels from sharing cache sets. */
        panels[p] = (Matrix){packed + p * (block->k + 1) * PANEL, PANEL, 1};
        if (usable && width % LANES == 0) {
            panels[p] = source;
        } else if (!by_rows || p == whole) {
            if (width % LANES)
                memset(panels[p].data, 0, (size_t)(block->k * PANEL * REAL_BYTES));
            copy_matrix(panels[p], source, block->k, width, REAL_BYTES);
        }
    }
}

/* A few rows of a stay in the first cache while the panels of b stream from the second. */
static void NAMED(block)(const Product *block, REAL *packed) {
    Matrix panels[PACKED_ROW_BYTES / VECTOR_BYTES];
    REAL gathered[PACKED_DEPTH * 8];
    NAMED(pack)(block, panels, packed);
    Product tile = *block;
    for (int64_t i = 0; i < block->m; i += tile.m) {
        int64_t left = block->m - i;
        tile.m = left > TILE_ROWS + 2 ? TILE_ROWS : left > TILE_ROWS ? 4 : left;
        tile.a = corner_at(block->a, i, 0, REAL_BYTES);
        if (tile.a.row_stride == 1 && tile.a.column_stride > 8 && left >= 8 && tile.k > 16 &&
            block->n > 2 * PANEL) {
            for (int64_t k = 0; k < tile.k; k++)
                memcpy(gathered + 8 * k, element_at(tile.a, 0, k, REAL_BYTES), 8 * sizeof(REAL));
            tile.a = (Matrix){gathered, 1, 8};
        }
        for (int64_t j = 0; j < block->n; j += PANEL) {
            tile.n = MIN(PANEL, block->n - j);
            tile.b = panels[j / PANEL];
            tile.c = corner_at(block->c, i, j, REAL_BYTES);
            if (tile.n % LANES)
                NAMED(ragged_tile)(tile);
            else
                NAMED(any_tile)(&tile);
        }
    }
}

/* One row of a, with adjacent columns in b: a weighted sum of b's rows. */
static void NAMED(sum_of_rows)(const Product *product) {
    int64_t depth = product->n * REAL_BYTES <= 1024 ? PACKED_DEPTH : 8;
    for (int64_t k = 0; k < product->k; k += depth) {
        Product tile = {.k = MIN(depth, product->k - k), .accumulate = product->accumulate || k};
        tile.a = corner_at(product->a, 0, k, REAL_BYTES);
        for (int64_t j = 0; j < product->n; j += tile.n) {
            tile.b = corner_at(product->b, k, j, REAL_BYTES);
            tile.c = corner_at(product->c, 0, j, REAL_BYTES);
            tile.n = product->n - j >= ROW_VECTORS * LANES ? ROW_VECTORS * LANES
                     : product->n - j >= 2 * LANES         ? 2 * LANES
                                                           : LANES;
            if (tile.n == ROW_VECTORS * LANES)
                NAMED(tile)(1, ROW_VECTORS, &tile);
            else if (tile.n == 2 * LANES)
                NAMED(tile)(1, 2, &tile);
            else
                NAMED(tile)(1, 1, &tile);
        }
    }
}

ALWAYS_INLINE REAL NAMED(sum_of_lanes)(Vector vector) {
    union {
        Vector whole;
        Quarter parts[VECTOR_BYTES / 16];
    } split = {vector};
    Quarter sum = split.parts[0];
    UNROLLED (i, VECTOR_BYTES / 16 - 1)
        sum += split.parts[i + 1];
    return REAL_BYTES == 8 ? sum[0] + sum[1]
                           : (sum[0] + sum[8 / REAL_BYTES]) + (sum[1] + sum[16 / REAL_BYTES - 1]);
}

/* `count` dot products at once, each in `ways` independent sums. */
ALWAYS_INLINE void NAMED(dots)(int count, int ways, const Product *product, int64_t first) {
    const REAL *x = product->a.data;
    const REAL *b = (const REAL *)element_at(product->b, 0, first, REAL_BYTES);
    int64_t apart = product->b.column_stride, depth = product->k, k = 0;
    Vector sums[4] = {0};
    for (; k + ways * LANES <= depth; k += ways * LANES)
        UNROLLED (i, count * ways)
            sums[i] += *(const Stored *)(x + k + i % ways * LANES) *
                       *(const Stored *)(b + i / ways * apart + k + i % ways * LANES);
    UNROLLED (i, count) {
        UNROLLED (way, ways - 1)
            sums[i] += sums[way + 1];
        REAL sum = NAMED(sum_of_lanes)(sums[i]);
        for (int64_t rest = k; rest < depth; rest++)
            sum += x[rest] * b[i * apart + rest];
        REAL *result = (REAL *)product->c.data + first + i;
        *result = product->accumulate ? *result + sum : sum;
    }
}

static bool NAMED(vector_product)(const Product *original) {
    Product product = *original;
    if (product.m > 1 && (product.n > 1 || product.c.row_stride != 1))
        return false;
    if (product.m > 1)
        product = (Product){1,
                            original->m,
                            original->k,
                            transposed(original->b),
                            transposed(original->a),
                            {original->c.data, 0, 1},
                            original->accumulate};
    if (product.b.column_stride == 1 && product.n >= LANES) {
        Product whole = product;
        whole.n -= product.n % LANES;
        NAMED(sum_of_rows)(&whole);
        for (int64_t j = whole.n; j < product.n; j++) {
            REAL sum = 0, *result = (REAL *)product.c.data + j;
            for (int64_t k = 0; k < product.k; k++)
                sum += *(REAL *)element_at(product.a, 0, k, REAL_BYTES) *
                       *(REAL *)element_at(product.b, k, j, REAL_BYTES);
            *result = product.accumulate ? *result + sum : sum;
        }
        return true;
    }
    if (product.b.row_stride != 1 || product.a.column_stride != 1)
        return false;
    int64_t j = 0;
    for (; j + 4 <= product.n; j += 4)
        NAMED(dots)(4, 1, &product, j);
    for (; j < product.n; j++)
        NAMED(dots)(1, 4, &product, j);
    return true;
}

static void NAMED(product)(const Product *product, void *scratch) {
    if (NAMED(vector_product)(product))
        return;
    int64_t depth = DIVIDE_UP(product->k, DIVIDE_UP(product->k, PACKED_DEPTH));
    int64_t width = PACKED_ROW_BYTES / REAL_BYTES;
    for (int64_t j = 0; j < product->n; j += width)
        for (int64_t k = 0; k < product->k; k += depth)
            NAMED(block)
    (&(Product){product->m, MIN(width, product->n - j), MIN(depth, product->k - k),
                corner_at(product->a, 0, k, REAL_BYTES), corner_at(product->b, k, j, REAL_BYTES),
                corner_at(product->c, 0, j, REAL_BYTES), product->accumulate || k > 0},
     scratch);
}
