/* A study's runs on other machines, through a scheduler of the caller's choice.
 *
 * The study's job reads the table and does all the work that needs no labels. It packs the result
 * as bytes, which the caller sends once to each worker. A worker opens them and does any of the
 * runs. The job records their results as they come back, and writes what it always writes. */
#ifndef KITH_CLUSTER_H
#define KITH_CLUSTER_H

#include "kith/kith.h"

#ifdef __cplusplus
extern "C" {
#endif

/* To be handed back as it is. */
typedef struct {
    int32_t run;
    int32_t layers, labels_used;
    double auc, accuracy, seconds;
} kith_run_result;

/* Both are called on the job's own thread, and not at all if no run is left to do. */
typedef struct kith_cluster {
    /* Starts the runs 0 to count - 1. The bytes hold patients' values, and last for this call. */
    void (*start)(void *user, const void *bytes, size_t size, int32_t count);
    /* True if it gives a finished run. It should wait a tenth of a second or so for one, and is
     * called until all have come or the job is cancelled, which is also how to give up. */
    bool (*collect)(void *user, kith_run_result *result);
    void *user;
} kith_cluster;

/* The cluster must last until the job's last run has ended. NULL brings the runs back here. */
KITH_API void kith_job_use_cluster(kith_job *job, const kith_cluster *cluster);

typedef struct kith_study kith_study;

/* The bytes must come from a job of the same version of kith: they are checked against damage, not
 * against malice. They are not needed afterwards. The caller frees *out, which is NULL on failure.
 */
KITH_API kith_status kith_study_open(const void *bytes, size_t size, kith_study **out,
                                     kith_error *error);
KITH_API void kith_study_free(kith_study *study); /* accepts NULL */

/* Does one run on `threads` threads, whatever OMP_NUM_THREADS says. Any number of threads may call
 * this at once with the same study. */
KITH_API kith_status kith_study_run(kith_study *study, int32_t run, int32_t threads,
                                    kith_run_result *result, kith_error *error);

/* From any thread: ends the runs under way, and all later ones, with KITH_CANCELLED. */
KITH_API void kith_study_cancel(kith_study *study);

#ifdef __cplusplus
}
#endif

#endif
