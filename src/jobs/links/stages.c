#include "jobs/links/stages.h"

#include <omp.h>

#include "base/tasks.h"
#include "jobs/links/findings.h"
#include "jobs/report/pages.h"

/* A fit to fewer links hardly gains from threads, and several fits to more take much memory. */
enum { FEW_LINKS = 20000, MANY_LINKS = 500000 };

kith_status kith_check_link_files(kith_run *run) {
    if (!run->options->no_report)
        KITH_TRY(kith_folder_check(run->folder, KITH_REPORT_FILE, run->error));
    return kith_folder_check(run->folder, KITH_LINKS_FILE, run->error);
}

typedef struct {
    kith_run *run;
    const kith_link_stages *stages;
    kith_link_test *splits;
} course;

static kith_status run_stage(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const course *c = user;
    const kith_link_stages *stages = c->stages;
    if (task < stages->repeats) {
        const kith_run bare = {c->run->options, .monitor = c->run->monitor, .error = error};
        return stages->test(&bare, stages->user, (int32_t)task, &c->splits[task]);
    }
    kith_end_stage(c->run, "testing");
    c->run->error = error;
    return stages->list(c->run, stages->user);
}

/* A third of a fit runs on one thread, so a few threads do better with a whole fit each. */
static bool runs_abreast(const kith_link_stages *stages, int32_t tasks) {
    if (stages->in_order || stages->links > MANY_LINKS) return false;
    return stages->links < FEW_LINKS || omp_get_max_threads() < 2 * tasks;
}

kith_status kith_test_and_list(kith_run *run, const kith_link_stages *stages,
                               kith_link_test *mean) {
    course c = {run, stages, KITH_NEW(&run->arena, kith_link_test, stages->repeats)};
    if (!c.splits) return kith_out_of_memory(run->error);
    const int32_t count = stages->repeats + (stages->list != NULL);
    const kith_tasks tasks = {count, run_stage, &c, .light = !runs_abreast(stages, count)};
    kith_error *error = run->error;
    const kith_status status = kith_run_tasks(&tasks, run->monitor, error);
    run->error = error;
    for (int32_t r = 0; r < stages->repeats; r++) kith_add_split(mean, &c.splits[r]);
    kith_end_stage(run, "testing");
    return status;
}
