/* explanations.csv, explanations_neighbors.csv and link_masks.csv. */
#ifndef KITH_JOBS_EXPLAIN_REASON_FILES_H
#define KITH_JOBS_EXPLAIN_REASON_FILES_H

#include "io/csv_writer.h"
#include "jobs/explain/explainer.h"

#define KITH_EXPLANATIONS_FILE "explanations.csv"

/* They last until the folder's next file is added. */
typedef struct {
    kith_csv_writer whole, neighbors;
    bool has_neighbors; /* something can come through them */
} kith_reason_files;

kith_status kith_start_reason_files(const kith_explainer *explainer, kith_reason_files *files);
void kith_write_reasons(kith_reason_files *files, const kith_cohort *cohort,
                        const kith_explanations *block);

kith_status kith_write_link_masks(const kith_explainer *explainer);

#endif
