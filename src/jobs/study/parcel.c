/* The bytes are the count of arms, and then a model file with these stores: the plan, the basis's
 * state, and what each arm's model prepared. */
#include "jobs/study/parcel.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/tasks.h"
#include "io/model_file.h"
#include "kith/cluster.h"

enum { PLAN, BASIS, FIRST_ARM };
enum { MOST_ARMS = 1 << 16, NAME_BYTES = 32 };

/* A pointer in it means only that there is such an array in the plan. */
typedef struct {
    char version[NAME_BYTES];
    kith_cohort cohort;
    kith_study_grid grid;
    kith_word_graph words;
    kith_model_settings settings;
    int64_t cell_count;
    const kith_study_cell *cells;
} plan_facts;

struct kith_study {
    plan_facts facts;
    kith_store plan;
    kith_basis basis;
    kith_study_work work;
    atomic_bool cancelled;
};

/* One list of arrays serves to pack and to unpack, so that the two cannot drift apart. */
typedef struct {
    kith_store *plan;
    bool packing, incomplete;
} carrier;

/* Returns where the items lie in the plan. */
static void *carry(carrier *way, const char *name, const void *items, int64_t count, size_t size) {
    if (!items) return NULL;
    const int64_t bytes = count * (int64_t)size;
    void *stored = way->packing ? kith_store_add(way->plan, name, KITH_BYTES, bytes)
                                : kith_store_get(way->plan, name, KITH_BYTES, bytes);
    if (stored && way->packing) memcpy(stored, items, (size_t)bytes);
    way->incomplete |= !stored;
    return stored;
}
#define CARRY(field, count) ((field) = carry(way, #field, field, count, sizeof *(field)))

static void carry_arrays(carrier *way, plan_facts *facts, int32_t features) {
    kith_cohort *cohort = &facts->cohort;
    kith_study_grid *grid = &facts->grid;
    kith_word_graph *words = &facts->words;
    CARRY(facts->cells, facts->cell_count);
    CARRY(facts->settings.directions, features);
    CARRY(cohort->classes, cohort->rows);
    CARRY(cohort->splits, cohort->rows);
    CARRY(cohort->groups, cohort->rows);
    CARRY(grid->arms, grid->arm_count);
    CARRY(grid->sizes.items, grid->sizes.count);
    CARRY(grid->attacks.items, grid->attacks.count);
    if (!CARRY(words->graph.offsets, words->graph.rows + 1)) return;
    CARRY(words->graph.neighbors, words->graph.offsets[words->graph.rows]);
    CARRY(words->graph.weights, words->graph.offsets[words->graph.rows]);
    CARRY(words->rarities, words->words);
    CARRY(words->roots, words->graph.rows);
}

static bool write_plan(const kith_study_work *work, const kith_study_cell *cells, int64_t count,
                       kith_store *plan) {
    const kith_cohort *cohort = work->cohort;
    const kith_study_grid *grid = work->grid;
    plan_facts *facts = kith_store_add(plan, "facts", KITH_BYTES, sizeof *facts);
    char *names = kith_store_add(plan, "models", KITH_BYTES, (int64_t)grid->arm_count * NAME_BYTES);
    if (plan->arena.failed) return false;
    *facts = (plan_facts){KITH_VERSION,
                          {.rows = cohort->rows,
                           .class_count = cohort->class_count,
                           .classes = cohort->classes,
                           .splits = cohort->splits,
                           .groups = cohort->groups},
                          {.source = grid->source,
                           .sizes = grid->sizes,
                           .attacks = grid->attacks,
                           .arm_count = grid->arm_count,
                           .arms = grid->arms},
                          work->basis->words,
                          work->settings,
                          count,
                          cells};
    for (int64_t arm = 0; arm < grid->arm_count; arm++)
        snprintf(names + arm * NAME_BYTES, NAME_BYTES, "%s", grid->arms[arm].model->name);
    carry_arrays(&(carrier){plan, .packing = true}, facts, work->basis->features.columns);
    return !plan->arena.failed;
}

/* In the order of the file. The list lives in the plan's arena. */
static kith_store **list_stores(kith_store *plan, const kith_study_work *work, int32_t arms) {
    kith_store **stores = KITH_NEW(&plan->arena, kith_store *, FIRST_ARM + arms);
    if (!stores) return NULL;
    stores[PLAN] = plan;
    stores[BASIS] = &work->basis->state;
    for (int32_t arm = 0; arm < arms; arm++) stores[FIRST_ARM + arm] = &work->prepared[arm];
    return stores;
}

kith_status kith_pack_study(const kith_study_work *work, const kith_study_cell *cells,
                            int64_t count, char **bytes, size_t *size, kith_error *error) {
    const int32_t arms = work->grid->arm_count;
    kith_store plan = {0};
    kith_store **stores = list_stores(&plan, work, arms);
    *bytes = NULL;
    FILE *stream = write_plan(work, cells, count, &plan) ? open_memstream(bytes, size) : NULL;
    bool packed = false;
    if (stream) {
        fwrite(&arms, sizeof arms, 1, stream);
        kith_write_model_file(stream, (const kith_store *const *)stores, FIRST_ARM + arms);
        packed = !ferror(stream);
        packed &= fclose(stream) == 0;
    }
    kith_store_free(&plan);
    return packed ? KITH_OK : kith_out_of_memory(error);
}

static kith_status is_foreign(kith_error *error) {
    return kith_fail(error, KITH_ERR_INPUT,
                     "the study was not packed by this worker's kith, version " KITH_VERSION
                     "; install the same one on every machine");
}

static kith_status read_plan(kith_study *study, int32_t arms, kith_error *error) {
    const plan_facts *facts = kith_store_get(&study->plan, "facts", KITH_BYTES, sizeof *facts);
    const char *names =
        kith_store_get(&study->plan, "models", KITH_BYTES, (int64_t)arms * NAME_BYTES);
    if (!facts || !names || facts->grid.arm_count != arms ||
        strncmp(facts->version, KITH_VERSION, NAME_BYTES) != 0)
        return is_foreign(error);
    KITH_TRY(kith_restore_basis(&study->basis, error));
    study->facts = *facts;
    carrier way = {&study->plan};
    carry_arrays(&way, &study->facts, study->basis.features.columns);
    if (way.incomplete) return is_foreign(error);
    study->basis.words = study->facts.words;
    study->work.settings = study->facts.settings;

    /* Only a draw that fails names a class, and the job has tried the draws. */
    kith_cohort *cohort = &study->facts.cohort;
    cohort->class_names = KITH_NEW(&study->plan.arena, const char *, cohort->class_count);
    if (!cohort->class_names) return kith_out_of_memory(error);
    for (int32_t k = 0; k < cohort->class_count; k++) cohort->class_names[k] = "?";

    const kith_study_grid *grid = &study->facts.grid;
    for (int64_t arm = 0; arm < arms; arm++)
        if (!(grid->arms[arm].model = kith_find_model_for(grid->source, names + arm * NAME_BYTES)))
            return is_foreign(error);
    for (int64_t i = 0; i < facts->cell_count; i++)
        if (!grid->arms[study->facts.cells[i].arm].model->takes_sparse)
            return kith_write_out_features(&study->basis, error);
    return KITH_OK;
}

static kith_status unpack(kith_study *study, const char *bytes, size_t size, kith_error *error) {
    int32_t arms = 0;
    if (size >= sizeof arms) memcpy(&arms, bytes, sizeof arms);
    if (arms < 1 || arms > MOST_ARMS) return is_foreign(error);
    study->work = (kith_study_work){&study->facts.cohort, &study->basis, &study->facts.grid,
                                    .prepared = KITH_NEW(&study->plan.arena, kith_store, arms)};
    if (!study->work.prepared) return kith_out_of_memory(error);
    study->facts.grid.arm_count = arms; /* for kith_study_free */
    kith_store **stores = list_stores(&study->plan, &study->work, arms);
    if (!stores) return kith_out_of_memory(error);
    kith_memory_file file;
    KITH_TRY(kith_open_memory_file(bytes + sizeof arms, size - sizeof arms, &file, error));
    const kith_status status = kith_read_model_file(file.path, "the packed study", stores,
                                                    FIRST_ARM + arms, &(uint64_t){0}, error);
    close(file.descriptor);
    KITH_TRY(status);
    return read_plan(study, arms, error);
}

kith_status kith_study_open(const void *bytes, size_t size, kith_study **out, kith_error *error) {
    *out = NULL;
    kith_study *study = KITH_ALLOCATE(kith_study, 1);
    if (!study) return kith_out_of_memory(error);
    const kith_status status = unpack(study, bytes, size, error);
    if (status == KITH_OK)
        *out = study;
    else
        kith_study_free(study);
    return status;
}

void kith_study_free(kith_study *study) {
    if (!study) return;
    for (int32_t arm = 0; arm < study->facts.grid.arm_count; arm++)
        kith_store_free(&study->work.prepared[arm]);
    kith_store_free(&study->basis.state);
    kith_store_free(&study->plan);
    free(study);
}

void kith_study_cancel(kith_study *study) {
    study->cancelled = true;
}

static bool is_cancelled(void *user) {
    return ((const kith_study *)user)->cancelled;
}

kith_status kith_study_run(kith_study *study, int32_t run, int32_t threads, kith_run_result *result,
                           kith_error *error) {
    if (run < 0 || run >= study->facts.cell_count)
        return kith_fail(error, KITH_ERR_USAGE, "the study has no run %d", run);
    if (threads < 1) return kith_fail(error, KITH_ERR_USAGE, "a run needs at least one thread");
    const kith_monitor monitor = {.cancelled = is_cancelled, .user = study};
    KITH_TRY(kith_poll(&monitor, error));
    kith_prepare_for_forks();
    const int callers_threads = omp_get_max_threads();
    omp_set_num_threads(threads);
    kith_outcome done = {0};
    const kith_status status =
        kith_run_cell(&study->work, study->facts.cells[run], &done, &monitor, error);
    omp_set_num_threads(callers_threads);
    *result = (kith_run_result){run,      done.layers,   done.labels_used,
                                done.auc, done.accuracy, done.seconds};
    return status;
}
