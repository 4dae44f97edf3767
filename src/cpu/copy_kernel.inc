/* Strided copies. `bytes` is a constant wherever these are inlined. */

typedef uint64_t Words __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint32_t Four __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t Two __attribute__((vector_size(16), aligned(1), may_alias));

ALWAYS_INLINE char *element_at(Matrix matrix, int64_t row, int64_t column, int64_t bytes) {
    return (char *)matrix.data + (row * matrix.row_stride + column * matrix.column_stride) * bytes;
}

ALWAYS_INLINE Matrix corner_at(Matrix matrix, int64_t row, int64_t column, int64_t bytes) {
    return (Matrix){element_at(matrix, row, column, bytes), matrix.row_stride,
                    matrix.column_stride};
}

ALWAYS_INLINE Matrix transposed(Matrix matrix) {
    return (Matrix){matrix.data, matrix.column_stride, matrix.row_stride};
}

ALWAYS_INLINE void copy_one_by_one(Matrix to, Matrix from, int64_t rows, int64_t columns,
                                   int64_t bytes) {
    if (columns < 8 && rows > columns) {
        int64_t longer = rows;
        to = transposed(to), from = transposed(from), rows = columns, columns = longer;
    }
    for (int64_t i = 0; i < rows; i++) {
#pragma GCC unroll 4
        for (int64_t j = 0; j < columns; j++)
            memcpy(element_at(to, i, j, bytes), element_at(from, i, j, bytes), (size_t)bytes);
    }
}

/* Rows of at least one vector, copied or filled. The last vector overlaps the one before. */
ALWAYS_INLINE void copy_vectors(Matrix to, Matrix from, int64_t rows, int64_t columns,
                                int64_t bytes) {
    int64_t last = columns * bytes - VECTOR_BYTES;
    for (int64_t i = 0; i < rows; i++) {
        char *target = element_at(to, i, 0, bytes);
        const char *source = element_at(from, i, 0, bytes);
        if (from.column_stride) {
            for (int64_t j = 0; j < last; j += VECTOR_BYTES)
                *(Words *)(target + j) = *(const Words *)(source + j);
            *(Words *)(target + last) = *(const Words *)(source + last);
            continue;
        }
        uint64_t element = 0;
        memcpy(&element, source, (size_t)bytes);
        Words pattern = (Words){0} + element * (UINT64_MAX / (UINT64_MAX >> (64 - 8 * bytes)));
        for (int64_t j = 0; j < last; j += VECTOR_BYTES)
            *(Words *)(target + j) = pattern;
        *(Words *)(target + last) = pattern;
    }
}

/* A square of 16 bytes a side, from adjacent rows to adjacent columns. */
ALWAYS_INLINE void transpose_square(Matrix to, Matrix from, int64_t bytes) {
    Two in[4];
    int side = bytes == 4 ? 4 : 2;
#pragma GCC unroll 4
    for (int j = 0; j < side; j++)
        in[j] = *(const Two *)element_at(from, 0, j, bytes);
    if (bytes == 4) {
        Four a = (Four)in[0], b = (Four)in[1], c = (Four)in[2], d = (Four)in[3];
        in[0] = (Two)(Four){a[0], b[0], a[1], b[1]};
        in[1] = (Two)(Four){c[0], d[0], c[1], d[1]};
        in[2] = (Two)(Four){a[2], b[2], a[3], b[3]};
        in[3] = (Two)(Four){c[2], d[2], c[3], d[3]};
    }
#pragma GCC unroll 2
    for (int i = 0; i < side; i += 2) {
        *(Two *)element_at(to, i, 0, bytes) = (Two){in[i][0], in[i + 1][0]};
        *(Two *)element_at(to, i + 1, 0, bytes) = (Two){in[i][1], in[i + 1][1]};
    }
}

ALWAYS_INLINE void copy_transposing(Matrix to, Matrix from, int64_t rows, int64_t columns,
                                    int64_t bytes) {
    int64_t side = 16 / bytes, most_rows = rows / side * side, most_columns = columns / side * side;
    for (int64_t j = 0; j < most_columns; j += side)
        for (int64_t i = 0; i < most_rows; i += side)
            transpose_square(corner_at(to, i, j, bytes), corner_at(from, i, j, bytes), bytes);
    if (most_columns < columns)
        copy_one_by_one(corner_at(to, 0, most_columns, bytes),
                        corner_at(from, 0, most_columns, bytes), rows, columns - most_columns,
                        bytes);
    if (most_rows < rows)
        copy_one_by_one(corner_at(to, most_rows, 0, bytes), corner_at(from, most_rows, 0, bytes),
                        rows - most_rows, most_columns, bytes);
}

ALWAYS_INLINE void copy_sized(Matrix to, Matrix from, int64_t rows, int64_t columns,
                              int64_t bytes) {
    if (to.column_stride != 1 && to.row_stride == 1) {
        int64_t length = rows;
        to = transposed(to), from = transposed(from), rows = columns, columns = length;
    }
    bool in_rows = to.column_stride == 1;
    if (in_rows && (from.column_stride == 0 || from.column_stride == 1) &&
        columns * bytes >= VECTOR_BYTES)
        copy_vectors(to, from, rows, columns, bytes);
    else if (in_rows && bytes >= 4 && from.row_stride == 1 && MIN(rows, columns) * bytes >= 16)
        copy_transposing(to, from, rows, columns, bytes);
    else
        copy_one_by_one(to, from, rows, columns, bytes);
}

static void copy_matrix(Matrix to, Matrix from, int64_t rows, int64_t columns, int64_t bytes) {
    if (bytes == 4)
        copy_sized(to, from, rows, columns, 4);
    else if (bytes == 8)
        copy_sized(to, from, rows, columns, 8);
    else if (bytes == 1)
        copy_sized(to, from, rows, columns, 1);
    else
        copy_sized(to, from, rows, columns, 2);
}
