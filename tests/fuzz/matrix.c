/* The input as a Matrix Market file of three rows. */
#include "fuzz.h"
#include "io/limits.h"
#include "io/matrix_market.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { ROWS = 3 };
    kith_store store = {0};
    kith_sparse_matrix matrix;
    uint64_t hash;
    kith_error error;
    const kith_status status = kith_read_matrix_market(file_of(data, size), ROWS, &store.arena,
                                                       &matrix, &hash, NULL, &error);
    require(status == KITH_OK || status == KITH_ERR_INPUT);
    if (status == KITH_OK) { /* whatever is read must pass the model file's checks */
        kith_normalise_rows(&matrix);
        kith_store_sparse(&store, &matrix);
        require(kith_stored_sparse(&store, ROWS, KITH_MAX_SPARSE_COLUMNS, &matrix));
    }
    kith_store_free(&store);
    return 0;
}
