#include "graph/subspace.h"

#include "base/tasks.h"

/* A thread with a panel of its own keeps that in its cache, and waits for no other. But it needs
 * its own spare panels, so in a large problem the threads share the rows of one panel instead. */
enum { FEWEST_ROWS_ABREAST = 1000, MOST_ROWS_ABREAST = 100000 };

typedef struct {
    const kith_subspace *space;
    kith_panel_work work;
    int32_t last;
    int64_t overlaps, weights, panel; /* their lengths */
} assignment;

/* From the last, which is the most work. */
static kith_status work_on_panel(void *user, int64_t task, void *scratch, kith_error *error) {
    const assignment *job = user;
    const int32_t number = job->last - (int32_t)task;
    kith_panel_desk desk = {job->space, number, job->space->basis.panels[number],
                            .overlaps = scratch};
    desk.weights = (float *)(desk.overlaps + job->overlaps);
    float *free_room = desk.weights + job->weights;
    for (int32_t i = 0; i < job->work.spares; i++, free_room += job->panel)
        desk.spares[i] = free_room;
    desk.scratch = free_room;
    return job->work.run(&desk, job->work.user, error);
}

kith_status kith_work_on_panels(const kith_subspace *space, int32_t first, int32_t end,
                                kith_panel_work work, kith_error *error) {
    const int64_t rows = space->basis.rows, count = space->basis.count;
    assignment job = {
        space,          work, end - 1, count * KITH_OVERLAP_SCRATCH, count * KITH_PAD * KITH_PAD,
        rows * KITH_PAD};
    const size_t bytes = (size_t)job.overlaps * sizeof(double) +
                         (size_t)(job.weights + work.spares * job.panel) * sizeof(float) +
                         (work.spares ? space->problem->scratch_bytes : 0);
    const kith_tasks tasks = {end - first, work_on_panel, &job, bytes,
                              .light = rows < FEWEST_ROWS_ABREAST || rows > MOST_ROWS_ABREAST};
    return kith_run_tasks(&tasks, space->monitor, error);
}
