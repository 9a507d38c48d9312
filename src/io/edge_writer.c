#include "io/edge_writer.h"

#include <float.h>

void kith_write_edges(kith_csv_writer *csv, int32_t rows, const char *const *ids,
                      const int64_t *offsets, const int32_t *neighbors, const float *weights) {
    kith_write_text(csv, "source");
    kith_write_text(csv, "target");
    if (weights) kith_write_text(csv, "weight");
    kith_end_row(csv);
    for (int32_t row = 0; row < rows; row++) {
        for (int64_t link = offsets[row]; link < offsets[row + 1]; link++) {
            if (neighbors[link] < row) continue;
            kith_write_text(csv, ids[row]);
            kith_write_text(csv, ids[neighbors[link]]);
            if (weights) kith_write_number(csv, weights[link], FLT_DECIMAL_DIG);
            kith_end_row(csv);
        }
    }
}
