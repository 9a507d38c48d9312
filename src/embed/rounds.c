#include "embed/rounds.h"

#include <omp.h>
#include <stdlib.h>

#include "base/alias.h"
#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "kernels/skipgram.h"

enum {
    MOST_TOGETHER = 64,      /* tasks in a round, and so threads */
    MOST_COPIED = 256 << 20, /* bytes of copies in a round */
    AHEAD = 4                /* rows that are asked of memory before they are needed */
};
static const double MOST_CROWDING = 0.5;
static const float FULL_LOAD = 8; /* takes a row all the way to its best value; more overshoots */

/* A row's name is twice its number, plus its table. */
typedef struct {
    uint32_t name;
    float load;
} loan;

struct kith_loans {
    _Alignas(64) const kith_matrix *tables;
    int32_t count, fetched;
    loan *rows;
    float *copies;   /* NULL if the task is alone, and trains the rows themselves */
    int32_t *places; /* a hash table of 1 + the position in `rows` */
    uint32_t mask;
};

/* A copy of a row that this thread merges. */
typedef struct {
    loan row;
    int32_t earlier; /* 1 + the position of the row's previous copy, or 0 */
    const float *copy;
} change;

typedef struct {
    void *scratch;
    int32_t *places;
    change *changes;
} worker;

typedef struct {
    const kith_rounds *rounds;
    int32_t together;
    kith_loans *loans; /* one for each task of a round */
    worker *workers;
    int32_t *latest; /* for each name: 1 + the position of its last change, or 0 */
    kith_status status;
} schedule;

static float *named_row(const kith_matrix *tables, uint32_t name) {
    return kith_row(&tables[name & 1], name >> 1);
}

static uint32_t scramble(uint32_t number) {
    return number * 0x9e3779b1u;
}

static void prefetch(const float *row, int32_t width) {
    for (int32_t column = 0; column < width; column += KITH_PAD) __builtin_prefetch(row + column);
}

float *kith_borrow(kith_loans *loans, int table, int32_t row, float load) {
    const uint32_t name = (uint32_t)row * 2 + (uint32_t)table;
    if (!loans->copies) return named_row(loans->tables, name);
    uint32_t slot = (uint32_t)((uint64_t)scramble(name) * loans->mask >> 32);
    while (loans->places[slot] && loans->rows[loans->places[slot] - 1].name != name)
        slot = (slot + 1) & loans->mask;
    if (!loans->places[slot]) {
        loans->rows[loans->count] = (loan){name, 0};
        loans->places[slot] = ++loans->count;
    }
    const ptrdiff_t place = loans->places[slot] - 1;
    loans->rows[place].load += load;
    return loans->copies + place * loans->tables->stride;
}

void kith_fetch(kith_loans *loans) {
    const int32_t width = loans->tables->stride;
    for (ptrdiff_t i = loans->fetched; i < loans->count; i++) {
        if (i + AHEAD < loans->count)
            prefetch(named_row(loans->tables, loans->rows[i + AHEAD].name), width);
        memcpy(loans->copies + i * width, named_row(loans->tables, loans->rows[i].name),
               (size_t)width * sizeof(float));
    }
    loans->fetched = loans->count;
}

static void run_task(const schedule *s, int64_t task, const worker *own) {
    kith_loans *loans = &s->loans[task % s->together];
    loans->count = loans->fetched = 0;
    loans->places = own->places;
    if (loans->copies) memset(own->places, 0, ((size_t)loans->mask + 1) * sizeof(int32_t));
    s->rounds->train(s->rounds->user, task, loans, own->scratch);
}

/* Lists the copies of one thread's rows, and chains those of each row. Sixteen names go together,
 * so that threads share no cache line of `latest`. */
static int32_t collect(const schedule *s, int32_t tasks, int thread, int threads, change *changes) {
    const ptrdiff_t width = s->rounds->tables->stride;
    int32_t count = 0;
    for (const kith_loans *loans = s->loans; loans < s->loans + tasks; loans++)
        for (int32_t i = 0; i < loans->count; i++) {
            const loan row = loans->rows[i];
            changes[count] = (change){row, 0, loans->copies + i * width};
            count += kith_draw_evenly(threads, (uint64_t)scramble(row.name / 16) << 32) == thread;
        }
    for (int32_t i = 0; i < count; i++) {
        changes[i].earlier = s->latest[changes[i].row.name];
        s->latest[changes[i].row.name] = i + 1;
    }
    return count;
}

static float headway(float load) {
    return load < FULL_LOAD ? load : FULL_LOAD;
}

/* The tasks all started from the same row, so a plain sum would overshoot on a hub. It is scaled to
 * the headway that they would have made one after another. */
static void merge(const schedule *s, const change *changes, int32_t count) {
    const kith_skipgram_kernels *kernels = kith_skipgram();
    const kith_matrix *tables = s->rounds->tables;
    for (int32_t i = 0; i < count; i++) {
        if (i + AHEAD < count) {
            prefetch(changes[i + AHEAD].copy, tables->stride);
            prefetch(named_row(tables, changes[i + AHEAD].row.name), tables->stride);
        }
        const uint32_t name = changes[i].row.name;
        if (s->latest[name] != i + 1) continue;
        s->latest[name] = 0;
        const float *copies[MOST_TOGETHER];
        int32_t found = 0;
        float load = 0, apart = 0;
        for (int32_t at = i + 1; at; at = changes[at - 1].earlier) {
            copies[found++] = changes[at - 1].copy;
            load += changes[at - 1].row.load;
            apart += headway(changes[at - 1].row.load);
        }
        const float scale = apart > 0 ? headway(load) / apart : 1;
        kernels->merge(tables->stride, found, copies, scale, named_row(tables, name));
    }
}

static void work(schedule *s, const kith_monitor *monitor, kith_error *error) {
    const kith_rounds *rounds = s->rounds;
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const worker *own = &s->workers[thread];
    for (int64_t first = 0; first < rounds->tasks; first += s->together) {
        const int32_t tasks = (int32_t)kith_min(s->together, rounds->tasks - first);
        const double done = (double)first / (double)rounds->tasks;
        if (thread == 0) s->status = kith_progress(monitor, rounds->stage, done, error);
#pragma omp for schedule(dynamic)
        for (int32_t i = 0; i < tasks; i++) run_task(s, first + i, own);
        if (s->status != KITH_OK) break;
        merge(s, own->changes, collect(s, tasks, thread, threads, own->changes));
#pragma omp barrier
    }
}

/* It follows from the problem alone, never from the threads. */
static int32_t size_of_a_round(const kith_rounds *rounds, int64_t most_rows) {
    const int64_t bytes = most_rows * rounds->tables->stride * (int64_t)sizeof(float);
    int32_t together = MOST_TOGETHER;
    while (together > 1 &&
           (together * rounds->crowding > MOST_CROWDING || together * bytes > MOST_COPIED))
        together /= 2;
    return together;
}

kith_status kith_run_rounds(const kith_rounds *rounds, const kith_monitor *monitor,
                            kith_error *error) {
    const kith_matrix *tables = rounds->tables;
    const int64_t rows = kith_min(rounds->most_rows, (int64_t)tables[0].rows + tables[1].rows);
    const int32_t together = size_of_a_round(rounds, rows);
    const int threads = omp_in_parallel() ? 1 : (int)kith_min(omp_get_max_threads(), together);
    const int64_t copied = together > 1 ? rows : 0;
    uint32_t slots = 1;
    while (slots < 4 * copied) slots *= 2;

    kith_arena arena = {0};
    schedule s = {.rounds = rounds, .together = together};
    s.loans = KITH_NEW(&arena, kith_loans, together);
    s.workers = KITH_NEW(&arena, worker, threads);
    s.latest = KITH_NEW(&arena, int32_t, 2 * kith_max(tables[0].rows, tables[1].rows));
    loan *borrowed = KITH_NEW(&arena, loan, together * copied);
    float *copies = copied ? KITH_NEW(&arena, float, together *copied * tables->stride) : NULL;
    for (int32_t i = 0; !arena.failed && i < together; i++)
        s.loans[i] = (kith_loans){.tables = tables,
                                  .rows = borrowed + i * copied,
                                  .copies = copies ? copies + i * copied * tables->stride : NULL,
                                  .mask = slots - 1};
    for (int i = 0; !arena.failed && i < threads; i++) {
        s.workers[i].scratch = kith_arena_allocate(&arena, rounds->scratch_bytes, 1);
        s.workers[i].places = KITH_NEW(&arena, int32_t, slots);
        s.workers[i].changes = KITH_NEW(&arena, change, together * copied);
    }
    if (arena.failed) {
        s.status = kith_out_of_memory(error);
    } else {
#pragma omp parallel num_threads(threads)
        work(&s, monitor, error);
    }
    kith_arena_free(&arena);
    KITH_TRY(s.status);
    return kith_progress(monitor, rounds->stage, 1, error);
}

static float first_value(const kith_matrix *table, uint64_t key, int64_t row, int32_t column) {
    const uint64_t bits = kith_derive(key, (uint64_t)(row * table->columns + column));
    return ((float)(int32_t)(bits >> 40) * 0x1p-23f - 1) / (float)table->columns;
}

void kith_scatter_rows(const kith_matrix *table, uint64_t key) {
    for (int32_t row = 0; row < table->rows; row++)
        for (int32_t column = 0; column < table->columns; column++)
            kith_row(table, row)[column] = first_value(table, key, row, column);
}

void kith_clear_untrained_rows(const kith_matrix *table, uint64_t key) {
    for (int32_t row = 0; row < table->rows; row++) {
        float *values = kith_row(table, row);
        int32_t same = 0;
        while (same < table->columns && values[same] == first_value(table, key, row, same)) same++;
        if (same == table->columns) memset(values, 0, (size_t)same * sizeof(float));
    }
}
