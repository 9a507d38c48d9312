#include "links/examples.h"

#include "base/random.h"
#include "links/sampling.h"

/* A small network hides several tenths in turn, until it has enough links. */
enum { PARTS = 10, ENOUGH_LINKS = 3000, MOST_LINKS = 15000 };

/* Of each of the two kinds, beside so many hidden links. */
static int32_t others_beside(int32_t links) {
    return (int32_t)kith_max(2 * (int64_t)links, 200);
}

int32_t kith_shortlist_size(const kith_network *network) {
    return (int32_t)kith_min(kith_link_count(network) / 8 + 100, 100000);
}

typedef struct {
    kith_links hidden, promising;
    kith_links taken[3]; /* hidden links, promising others, and the remaining others */
    double shares[3];    /* of its kind that each part is */
} sample;

static void drop_listed(kith_links *links, const kith_links *sorted) {
    int32_t kept = 0;
    for (int32_t i = 0; i < links->count; i++)
        if (!kith_has_link(sorted, links->items[i])) links->items[kept++] = links->items[i];
    links->count = kept;
}

static kith_status draw(const kith_network *network, int32_t each, uint64_t key, sample *s,
                        kith_link_context context) {
    const int32_t others = others_beside(each);
    s->taken[0] = kith_some_links(&s->hidden, each, kith_derive(key, 0), context.arena);
    s->taken[1] = kith_some_links(&s->promising, others, kith_derive(key, 1), context.arena);
    KITH_TRY(kith_draw_unlinked(network, others, kith_derive(key, 2), &s->taken[2], context));
    if (context.arena->failed) return kith_out_of_memory(context.error);
    const double all[] = {s->hidden.count, s->promising.count,
                          (double)kith_unlinked_count(network)};
    for (int32_t p = 0; p < 3; p++) s->shares[p] = all[p] > 0 ? s->taken[p].count / all[p] : 1;
    drop_listed(&s->taken[1], &s->hidden);
    drop_listed(&s->taken[2], &s->promising);
    return KITH_OK;
}

static kith_status add_part(const kith_network *network, int32_t part, int32_t each, uint64_t key,
                            kith_link_examples *out, kith_link_context context) {
    kith_hiding hiding;
    kith_evidence evidence;
    KITH_TRY(kith_hide_links(network, part, PARTS, key, &hiding, context));
    if (hiding.hidden.count == 0) return KITH_OK;
    sample s = {hiding.hidden};
    const float share = 1 - (float)hiding.hidden.count / (float)kith_link_count(network);
    KITH_TRY(kith_gather_evidence(&hiding.rest, share, key, &evidence, context));
    KITH_TRY(kith_promising_links(&evidence, kith_shortlist_size(network), &s.promising, context));
    KITH_TRY(draw(network, each, kith_derive(key, (uint64_t)part), &s, context));
    const kith_links pairs = kith_join_links(context.arena, 3, s.taken);
    if (!pairs.items) return kith_out_of_memory(context.error);
    KITH_TRY(kith_describe_links(&evidence, &pairs,
                                 out->rows + (int64_t)out->count * KITH_EVIDENCE_COLUMNS, context));
    for (int32_t i = 0; i < pairs.count; i++) {
        const int32_t kind = kith_has_link(&s.promising, pairs.items[i]) ? 1 : 2;
        out->targets[out->count] = i < s.taken[0].count;
        out->factors[out->count++] = (float)(s.shares[0] / s.shares[kind]);
    }
    out->links += s.taken[0].count;
    return KITH_OK;
}

kith_status kith_draw_link_examples(const kith_network *network, uint64_t key,
                                    kith_link_examples *out, kith_link_context context) {
    const int32_t each = (int32_t)kith_min(kith_link_count(network) / PARTS + 1, MOST_LINKS);
    const int32_t parts = (int32_t)kith_min(kith_pieces(ENOUGH_LINKS, each), PARTS);
    const int32_t room = parts * (each + 2 * others_beside(each));
    *out = (kith_link_examples){
        .rows = KITH_NEW(context.arena, float, (int64_t)room *KITH_EVIDENCE_COLUMNS),
        .targets = KITH_NEW(context.arena, float, room),
        .factors = KITH_NEW(context.arena, float, room)};
    if (context.arena->failed) return kith_out_of_memory(context.error);
    for (int32_t part = 0; part < parts; part++) {
        kith_arena scratch = {0};
        context.arena = &scratch;
        const kith_status status = add_part(network, part, each, key, out, context);
        kith_arena_free(&scratch);
        KITH_TRY(status);
    }
    return KITH_OK;
}
