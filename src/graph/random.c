/* Random bits are Philox 4x32-10 of the counter (block, stream), with the purpose in the block's
 * top bits. Any block can be made on its own, so threads change nothing. */
#include "base/parallel.h"
#include "graph/primitives.h"

#include <Random123/philox.h>
#include <string.h>

enum { BLOCK_WORDS = 4, CYCLES_A_BLOCK = 30 };

typedef struct {
    philox4x32_key_t key;
    uint64_t purpose, stream;
    uint32_t *words;
    int64_t count;
} Stream;

static philox4x32_ctr_t block_of(const Stream *stream, int64_t index) {
    uint64_t block = (uint64_t)index | stream->purpose << 60;
    philox4x32_ctr_t counter = {{(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)stream->stream,
                                 (uint32_t)(stream->stream >> 32)}};
    return philox4x32(counter, stream->key);
}

static void fill_blocks(void *context, int64_t begin, int64_t end) {
    const Stream stream = *(Stream *)context;
    for (int64_t index = begin; index < end; index++) {
        philox4x32_ctr_t block = block_of(&stream, index);
        for (int64_t k = 0; k < BLOCK_WORDS && index * BLOCK_WORDS + k < stream.count; k++)
            stream.words[index * BLOCK_WORDS + k] = block.v[k];
    }
}

/* Fisher and Yates. The remainder's bias is below count / 2^64. */
static void shuffle(const Stream *stream, int64_t *order) {
    for (int64_t i = 0; i < stream->count; i++) {
        philox4x32_ctr_t block = block_of(stream, i);
        int64_t j = (int64_t)(((uint64_t)block.v[0] << 32 | block.v[1]) % (uint64_t)(i + 1));
        order[i] = i == j ? i : order[j];
        order[j] = i;
    }
}

static void run_random(const Call *call) {
    const Node *node = call->node;
    int64_t count = node_dim(node, -1);
    for (int64_t i = 0; i < node->inputs[1]->size; i++) {
        char *result = call->results[0] + i * count * dtype_bytes(node->dtype);
        Stream stream = {.purpose = (uint64_t)node->parameters[0],
                         .stream = ((const uint64_t *)call->inputs[1])[i],
                         .words = (uint32_t *)result,
                         .count = count};
        memcpy(&stream.key, call->inputs[0] + (size_t)i * sizeof stream.key, sizeof stream.key);
        if (stream.purpose == RANDOM_ORDER)
            shuffle(&stream, (int64_t *)result);
        else
            run_ranges(DIVIDE_UP(count, BLOCK_WORDS), CYCLES_A_BLOCK, fill_blocks, &stream);
    }
}

static const Primitive random_primitive = {
    .name = "random", .form = FORM_CALL, .batch = batch_leading_axes, .run = run_random};

Node *random_words(RandomPurpose purpose, Node *keys, Node *streams, int64_t count) {
    return node_new(&(NodeSpec){&random_primitive, purpose == RANDOM_ORDER ? CT_I64 : CT_U32,
                                shape_join(streams->shape, SHAPE(count)), INPUTS(keys, streams),
                                PARAMETERS(purpose)});
}
