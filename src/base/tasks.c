#include "base/tasks.h"

#include <locale.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/numbers.h"

typedef struct {
    const kith_tasks *tasks;
    kith_monitor monitor;
    _Atomic int64_t started;
    _Atomic kith_status status;
    kith_error *error;
    locale_t locale; /* the caller's, so that a task spells numbers alike on any thread */
} task_queue;

static void work(task_queue *queue) {
    const kith_tasks *tasks = queue->tasks;
    kith_error error = {""};
    const locale_t own_locale = uselocale(queue->locale);
    void *scratch = kith_allocate(tasks->scratch_bytes, 1);
    kith_status status = scratch ? KITH_OK : kith_out_of_memory(&error);
    while (status == KITH_OK && queue->status == KITH_OK) {
        const int64_t task = queue->started++;
        if (task >= tasks->count) break;
        const double fraction = (double)task / (double)tasks->count;
        status = kith_progress(&queue->monitor, tasks->stage, fraction, &error);
        if (status == KITH_OK) status = tasks->run(tasks->user, task, scratch, &error);
    }
    free(scratch);
    uselocale(own_locale);
    kith_status none = KITH_OK;
    if (status != KITH_OK && atomic_compare_exchange_strong(&queue->status, &none, status))
        kith_set_message(queue->error, "%s", error.message);
}

kith_status kith_run_tasks(const kith_tasks *tasks, const kith_monitor *monitor,
                           kith_error *error) {
    task_queue queue = {.tasks = tasks, .error = error, .locale = uselocale((locale_t)0)};
    queue.monitor = monitor && tasks->stage ? *monitor : kith_silenced(monitor);
    const int threads = (int)kith_min(tasks->light ? 1 : omp_get_max_threads(), tasks->count);
    if (threads > 1) {
#pragma omp parallel num_threads(threads)
        work(&queue);
    } else if (threads == 1) {
        work(&queue);
    }
    KITH_TRY(queue.status);
    return kith_progress(&queue.monitor, tasks->stage, 1, error);
}

static void end_idle_threads(void) {
    omp_pause_resource_all(omp_pause_soft);
}

static void watch_forks(void) {
    pthread_atfork(end_idle_threads, NULL, NULL);
}

void kith_prepare_for_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
}
