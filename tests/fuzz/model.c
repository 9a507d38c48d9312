/* The input as a model file, all the way through kith predict. Its checksum is put right first, as
 * a forger would. */
#include <string.h>
#include <xxhash.h>

#include "base/random.h"
#include "base/store.h"
#include "fuzz.h"
#include "kith/kith.h"

enum { FILE_HEADER = 16, ARRAY_HEADER = 16, CHECKSUM = 8 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

typedef struct {
    size_t header, items, end, item_size;
} array_place;

/* Any array is as likely as any other: the small ones that give shapes are what matters. */
static array_place pick_array(const uint8_t *data, size_t size, kith_random *random) {
    array_place chosen = {0};
    int32_t met = 0;
    for (size_t at = FILE_HEADER; at + sizeof(uint32_t) <= size;) {
        uint32_t arrays;
        memcpy(&arrays, data + at, sizeof arrays);
        for (at += sizeof arrays; arrays > 0; arrays--) {
            struct {
                uint32_t name_length, type;
                uint64_t count;
            } about;
            if (at + ARRAY_HEADER > size) return chosen;
            memcpy(&about, data + at, ARRAY_HEADER);
            if (about.type > KITH_DOUBLE || about.count > size) return chosen;
            array_place place = {at, at + ARRAY_HEADER + about.name_length, 0,
                                 kith_item_size((kith_item_type)about.type)};
            at = place.end = place.items + about.count * place.item_size;
            if (at > size) return chosen;
            if (kith_below(random, ++met) == 0) chosen = place;
        }
    }
    return chosen;
}

static size_t resize_array(uint8_t *data, size_t size, size_t room, array_place array,
                           kith_random *random) {
    const int64_t old_count = (int64_t)((array.end - array.items) / array.item_size);
    const int64_t steps[] = {1, -1, 16, -16, old_count, -old_count};
    const int64_t count = kith_max(old_count + steps[kith_below(random, KITH_COUNT(steps))], 0);
    const size_t end = array.items + (size_t)count * array.item_size;
    if (end + size - array.end > room) return size;
    memmove(data + end, data + array.end, size - array.end);
    memcpy(data + array.header + ARRAY_HEADER - sizeof count, &count, sizeof count);
    return end + size - array.end;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    kith_random random = {.key = seed};
    const array_place array = pick_array(data, size, &random);
    const int32_t way = kith_below(&random, 10);
    if (!array.end || way == 0) return LLVMFuzzerMutate(data, size, room);
    if (way == 1 || array.items == array.end) return resize_array(data, size, room, array, &random);
    const size_t start = way == 2 ? array.header : array.items;
    const size_t end = way == 2 ? array.items : array.end;
    const size_t at = start + (size_t)kith_below(&random, (int32_t)(end - start)) / 4 * 4;
    const size_t width = (size_t)kith_min((int64_t)(end - at), 8);
    LLVMFuzzerMutate(data + at, width, width);
    return size;
}

/* The table holds one patient of the seeds' cohort and two new ones. */
static void predict(const char *model) {
    const char *const options[][2] = {{"id", "id"},
                                      {"edges", "tests/fixtures/model/new_edges.csv"},
                                      {"output", "build/fuzz/out"},
                                      {"allow-absent", "true"},
                                      {"threads", "1"}};
    kith_job *job;
    require(kith_job_new("predict", &job, NULL) == KITH_OK);
    require(kith_job_add_input(job, model, NULL) == KITH_OK);
    require(kith_job_add_input(job, "tests/fixtures/model/new.csv", NULL) == KITH_OK);
    for (int32_t i = 0; i < KITH_COUNT(options); i++)
        require(kith_job_set(job, options[i][0], options[i][1], NULL) == KITH_OK);
    kith_error error;
    const kith_status status = kith_job_run(job, NULL, &error);
    require(status == KITH_OK || status == KITH_ERR_INPUT || status == KITH_ERR_USAGE);
    kith_job_free(job);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < CHECKSUM) return 0;
    uint8_t *file = malloc(size);
    memcpy(file, data, size);
    const uint64_t sum = XXH3_64bits(file, size - CHECKSUM);
    memcpy(file + size - CHECKSUM, &sum, CHECKSUM);
    predict(file_of(file, size));
    free(file);
    return 0;
}
