#include "jobs/embed/embedding.h"

#include <math.h>
#include <stdlib.h>

#include "io/word_vectors.h"

enum { USUAL_DIMENSIONS = 128 };

static kith_status read_order_weights(const char *text, kith_proximity *proximity,
                                      kith_error *error) {
    double sum = 0;
    for (const char *at = text; proximity->order < KITH_HIGHEST_ORDER;) {
        char *end;
        const double weight = strtod(at, &end);
        if (end == at || weight < 0 || !isfinite(weight)) break;
        sum += proximity->weights[proximity->order++] = weight;
        if (!*end && sum > 0) return KITH_OK;
        if (*end != ',') break;
        at = end + 1;
    }
    return kith_fail(error, KITH_ERR_USAGE,
                     "--order-weights is '%s'; give up to %d numbers such as 1,0.1, none negative "
                     "and not all 0",
                     text, KITH_HIGHEST_ORDER);
}

kith_status kith_embed_settings_of(const kith_run *run, kith_embed_settings *settings) {
    const kith_options *options = run->options;
    *settings = (kith_embed_settings){.dimensions = options->dimensions ? options->dimensions
                                                                        : USUAL_DIMENSIONS,
                                      .walks = options->walks,
                                      .length = options->length,
                                      .window = options->window,
                                      .negatives = options->negatives,
                                      .p = options->p,
                                      .q = options->q,
                                      .samples = options->samples_of_a_link,
                                      .proximity.katz = options->katz};
    if (!options->order_weights) return KITH_OK;
    if (options->katz > 0)
        return kith_fail(run->error, KITH_ERR_USAGE, "give --order-weights or --katz, not both");
    return read_order_weights(options->order_weights, &settings->proximity, run->error);
}

/* A program gets a table, with the ids as they are. */
static kith_status keep_vectors(kith_run *run, kith_csv_writer *table, const kith_dictionary *ids,
                                const kith_matrix *vectors) {
    kith_write_text(table, "id");
    for (int32_t c = 0; c < vectors->columns; c++) kith_write_words(table, "%d", c);
    kith_end_row(table);
    for (int32_t row = 0; row < vectors->rows; row++) {
        if (row % 4096 == 0) KITH_TRY(kith_poll(run->monitor, run->error));
        kith_write_text(table, kith_dictionary_text(ids, row));
        kith_write_decimals(table, kith_row(vectors, row), vectors->columns);
        kith_end_row(table);
    }
    return KITH_OK;
}

/* Zeros are no surprise for the isolated nodes, which have been told of. */
static void tell_of_waste(kith_run *run, const kith_matrix *vectors) {
    if (vectors->columns > vectors->rows)
        kith_remark(run, "%d nodes need at most %d dimensions: the others add nothing",
                    vectors->rows, vectors->rows);
    int32_t zeros = 0;
    for (int32_t node = 0; node < vectors->rows; node++) {
        int32_t c = 0;
        while (c < vectors->columns && kith_row(vectors, node)[c] == 0) c++;
        zeros += c == vectors->columns;
    }
    kith_put(run, run->summary, "zero_vectors", json_integer(zeros));
    if (zeros > json_integer_value(json_object_get(run->summary, "isolated")))
        kith_warn_openly(run,
                         "The method left %d of the %d nodes with a vector of zeros, which says "
                         "nothing of them. Try %s",
                         zeros, vectors->rows,
                         run->options->hyper                               ? "--method hebe or dhne"
                         : strcmp(run->options->embed_method, "auto") == 0 ? "a larger --dim"
                                                                           : "--method auto");
}

kith_status kith_write_embedding(kith_run *run, const kith_dictionary *ids,
                                 const kith_matrix *vectors) {
    kith_csv_writer file;
    int32_t encoded = 0;
    KITH_TRY(kith_folder_add_table(run->folder, KITH_EMBEDDING_FILE, KITH_OWNER_ONLY, &file,
                                   run->error));
    if (file.kept) KITH_TRY(keep_vectors(run, &(kith_csv_writer){.kept = file.kept}, ids, vectors));
    if (file.stream)
        KITH_TRY(
            kith_write_word_vectors(file.stream, ids, vectors, &encoded, run->monitor, run->error));
    tell_of_waste(run, vectors);
    kith_put(run, run->summary, "dimensions", json_integer(vectors->columns));
    kith_put(run, run->summary, "encoded_ids", json_integer(encoded));
    if (encoded)
        kith_remark(run,
                    KITH_EMBEDDING_FILE " cannot hold a space in an id, so %d %s written as in a "
                                        "URL: 'folic acid' is folic%%20acid",
                    encoded, encoded == 1 ? "id is" : "ids are");
    kith_end_stage(run, "writing");
    return KITH_OK;
}
