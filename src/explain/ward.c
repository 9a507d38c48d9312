#include "explain/ward.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/tasks.h"
#include "kernels/distance.h"

enum { TILE = 32 };

/* The cost of joining two kinds: past any other, and far from overflowing. */
static const float APART = 1e24f;

typedef struct {
    int32_t node, size;
    double total; /* of its points' values */
    float height;
} cluster;

typedef struct {
    kith_merge merge; /* its children are numbered in the order in which they were made */
    int32_t made;
} finding;

/* A cluster lives in the slot of its first point. */
typedef struct {
    const kith_matrix *points;
    const int32_t *kinds;
    kith_matrix costs; /* between slots: Ward's squared distance */
    cluster *clusters;
    int32_t *live, live_count; /* the slots in use, rising */
    finding *findings;
} forest;

static kith_status measure_tile(void *user, int64_t tile, void *scratch, kith_error *error) {
    (void)scratch, (void)error;
    const forest *self = user;
    const kith_matrix *points = self->points;
    const kith_distance_kernels *distance = kith_distance();
    const int64_t end = kith_min((tile + 1) * TILE, points->rows);
    for (int64_t a = 0; a < end; a++)
        for (int64_t b = kith_max(tile * TILE, a + 1); b < end; b++)
            kith_row(&self->costs, a)[b] = kith_row(&self->costs, b)[a] =
                self->kinds && self->kinds[a] != self->kinds[b]
                    ? APART
                    : distance->between(points->stride, kith_row(points, a), kith_row(points, b));
    return KITH_OK;
}

/* A tie goes to `previous`, so that a chain never runs in a circle, and then to the lower slot. */
static int32_t nearest_to(const forest *self, int32_t slot, int32_t previous) {
    const float *costs = kith_row(&self->costs, slot);
    int32_t nearest = previous >= 0 ? previous : self->live[self->live[0] == slot];
    float least = costs[nearest];
    for (int32_t i = 0; i < self->live_count; i++) {
        const int32_t other = self->live[i];
        if (costs[other] < least && other != slot) least = costs[nearest = other];
    }
    return nearest;
}

/* Merges slot `b` into the lower slot `a`, by the update of Lance and Williams. */
static void merge(forest *self, int32_t a, int32_t b) {
    const cluster first = self->clusters[a], second = self->clusters[b];
    float *from_a = kith_row(&self->costs, a);
    const float *from_b = kith_row(&self->costs, b);
    const double cost = from_a[b];
    const int32_t size = first.size + second.size, made = self->points->rows - self->live_count;
    int32_t kept = 0;
    for (int32_t i = 0; i < self->live_count; i++) {
        const int32_t c = self->live[i];
        if (c != b) self->live[kept++] = c;
        if (c == a || c == b) continue;
        const double others = self->clusters[c].size;
        from_a[c] = kith_row(&self->costs, c)[a] =
            (float)(((first.size + others) * from_a[c] + (second.size + others) * from_b[c] -
                     others * cost) /
                    (size + others));
    }
    self->live_count = kept;

    /* Rounding must not put a merge below its own children. */
    const float height = fmaxf((float)sqrt(cost), fmaxf(first.height, second.height));
    const bool swap = second.total / second.size > first.total / first.size;
    self->findings[made] = (finding){
        {swap ? second.node : first.node, swap ? first.node : second.node, size, height}, made};
    self->clusters[a] =
        (cluster){self->points->rows + made, size, first.total + second.total, height};
}

/* Follows nearest neighbours until two are each other's, and merges those. */
static kith_status follow_chains(forest *self, int32_t *chain, const kith_monitor *monitor,
                                 kith_error *error) {
    for (int32_t length = 0; self->live_count > 1;) {
        if (length == 0) chain[length++] = self->live[0];
        const int32_t last = chain[length - 1], previous = length > 1 ? chain[length - 2] : -1;
        const int32_t nearest = nearest_to(self, last, previous);
        if (nearest != previous) {
            chain[length++] = nearest;
            continue;
        }
        merge(self, (int32_t)kith_min(last, nearest), (int32_t)kith_max(last, nearest));
        length -= 2;
        KITH_TRY(kith_poll(monitor, error));
    }
    return KITH_OK;
}

static int by_height(const void *left, const void *right) {
    const finding *a = left, *b = right;
    if (a->merge.height != b->merge.height) return a->merge.height < b->merge.height ? -1 : 1;
    return a->made - b->made;
}

/* `scratch` has an entry for each node. */
static void arrange(finding *findings, int32_t *scratch, const kith_dendrogram *tree) {
    const int32_t leaves = tree->leaves;
    qsort(findings, (size_t)leaves - 1, sizeof *findings, by_height);
    int32_t *renamed = scratch;
    for (int32_t leaf = 0; leaf < leaves; leaf++) renamed[leaf] = leaf;
    for (int32_t m = 0; m < leaves - 1; m++) {
        const kith_merge found = findings[m].merge;
        tree->merges[m] =
            (kith_merge){renamed[found.left], renamed[found.right], found.size, found.height};
        renamed[leaves + findings[m].made] = leaves + m;
    }

    int32_t *starts = scratch;
    starts[2 * leaves - 2] = 0;
    for (int32_t m = leaves - 2; m >= 0; m--) {
        const int32_t left = tree->merges[m].left;
        starts[left] = starts[leaves + m];
        starts[tree->merges[m].right] =
            starts[left] + (left < leaves ? 1 : tree->merges[left - leaves].size);
    }
    for (int32_t leaf = 0; leaf < leaves; leaf++) tree->order[starts[leaf]] = leaf;
}

static void lower_merges_of_kinds(const kith_dendrogram *tree) {
    float within = 0;
    for (kith_merge *m = tree->merges; m < tree->merges + tree->leaves - 1; m++) {
        if (m->height < sqrtf(APART) / 2)
            within = m->height;
        else
            m->height = 1.2f * within;
    }
}

static kith_status grow(const kith_matrix *points, const int32_t *kinds, kith_arena *scratch,
                        const kith_dendrogram *tree, const kith_monitor *monitor,
                        kith_error *error) {
    const int32_t count = points->rows;
    forest self = {.points = points,
                   .kinds = kinds,
                   .costs = kith_new_matrix(scratch, count, count),
                   .clusters = KITH_NEW(scratch, cluster, count),
                   .live = KITH_NEW(scratch, int32_t, count),
                   .live_count = count,
                   .findings = KITH_NEW(scratch, finding, count)};
    int32_t *nodes = KITH_NEW(scratch, int32_t, 2 * (int64_t)count);
    if (scratch->failed) return kith_out_of_memory(error);
    for (int32_t row = 0; row < count; row++) {
        double total = 0;
        for (int32_t c = 0; c < points->columns; c++) total += kith_row(points, row)[c];
        self.clusters[row] = (cluster){row, 1, total};
        self.live[row] = row;
    }
    const kith_tasks tasks = {kith_pieces(count, TILE), measure_tile, &self, .light = count < 256};
    KITH_TRY(kith_run_tasks(&tasks, monitor, error));
    KITH_TRY(follow_chains(&self, nodes, monitor, error));
    arrange(self.findings, nodes, tree);
    if (kinds) lower_merges_of_kinds(tree);
    return KITH_OK;
}

kith_status kith_ward(const kith_matrix *points, const int32_t *kinds, kith_arena *arena,
                      kith_dendrogram *out, const kith_monitor *monitor, kith_error *error) {
    *out = (kith_dendrogram){points->rows, KITH_NEW(arena, kith_merge, points->rows - 1),
                             KITH_NEW(arena, int32_t, points->rows)};
    if (arena->failed) return kith_out_of_memory(error);
    kith_arena scratch = {0};
    const kith_status status = grow(points, kinds, &scratch, out, monitor, error);
    kith_arena_free(&scratch);
    return status;
}

void kith_cut(const kith_dendrogram *tree, int32_t count, int32_t *groups) {
    const int32_t leaves = tree->leaves;
    for (int32_t leaf = 0; leaf < leaves; leaf++) groups[leaf] = 0;
    /* A new group starts at the first leaf on the right of each undone merge. */
    for (int32_t m = leaves - count; m < leaves - 1; m++) {
        int32_t node = tree->merges[m].right;
        while (node >= leaves) node = tree->merges[node - leaves].left;
        groups[node] = 1;
    }
    for (int32_t place = 1; place < leaves; place++)
        groups[tree->order[place]] += groups[tree->order[place - 1]];
}
