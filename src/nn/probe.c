#include "nn/probe.h"

#include "base/error.h"
#include "nn/op.h"
#include "nn/ops.h"

kith_status kith_freeze(kith_frozen *frozen, const kith_monitor *monitor, kith_error *error) {
    kith_tape *tape = &frozen->pass.tape;
    KITH_TRY(kith_plan_evaluation(&frozen->pass, &frozen->network, &frozen->cohort, NULL, 0,
                                  frozen->parameters, monitor, error));
    frozen->shared = KITH_NEW(&tape->arena, float *, tape->shared_count);
    if (!frozen->shared) return kith_out_of_memory(error);
    int32_t left = tape->shared_count;
    for (const kith_tensor *tensor = tape->tensors; tensor; tensor = tensor->next)
        if (tensor->layout == KITH_SHARED) frozen->shared[--left] = tensor->value.memory;
    return kith_run(tape, 0, monitor, error);
}

static float *ones(kith_tape *tape, int64_t count) {
    float *values = KITH_NEW(&tape->arena, float, count);
    for (int64_t i = 0; values && i < count; i++) values[i] = 1;
    return values;
}

static void add_scales(kith_probe *probe, const kith_question *question) {
    kith_tape *tape = &probe->pass.tape;
    const int32_t columns = kith_input_width(question->population);
    probe->features = kith_shared_tensor(tape, 1, columns);
    probe->features->value.memory = ones(tape, kith_padded(columns));
    probe->features->learned = true;
    if (question->guests_apart) {
        probe->own_scales = probe->own_slopes =
            kith_new_matrix(&tape->arena, tape->view.guests, columns);
        probe->own_scales.values = ones(tape, kith_floats(&probe->own_slopes));
    }
    if (question->scale_links && kith_tape_links(tape)) {
        probe->links = kith_link_column(tape, tape->links);
        probe->links->value.memory = ones(tape, tape->links->offsets[tape->view.rows]);
        probe->links->learned = true;
    }
}

kith_status kith_plan_probe(kith_probe *probe, const kith_frozen *frozen,
                            const kith_question *question, const kith_monitor *monitor,
                            kith_error *error) {
    *probe = (kith_probe){.pass.tape = {.store = frozen->parameters, .probe = probe}};
    kith_tape *tape = &probe->pass.tape;
    tape->view = question->most_rows
                     ? kith_view_around_guests(&tape->arena, question->population, question->hops,
                                               question->most_rows, question->places)
                     : kith_view_from_targets(&tape->arena, question->population, question->members,
                                              question->member_count);
    if (tape->arena.failed) return kith_out_of_memory(error);
    add_scales(probe, question);

    /* The same function records the same shared tensors in the same order. */
    tape->shared_count = 0;
    tape->frozen = frozen->shared;
    kith_tensor *logits = probe->pass.logits = frozen->network.record(tape, &frozen->network);
    tape->frozen = NULL;

    kith_keep(tape, logits);
    if (question->classes)
        kith_add_loss(kith_cross_entropy(tape, logits, question->classes),
                      (float)tape->view.targets);
    if (question->contrasts) kith_add_loss(kith_contrast(tape, logits, question->contrasts), 1);
    return kith_plan(tape, monitor, error);
}

enum { OUT, SCALES, WEIGHTS };

static const kith_probe *probe_of(const kith_call *call) {
    return *(const kith_probe *const *)call->settings;
}

static void scale_features(const kith_call *call) {
    const kith_matrix *own = &probe_of(call)->own_scales, *out = &call->value[OUT];
    for (int32_t place = call->begin; place < call->end; place++) {
        const kith_matrix from = {1, out->columns, out->stride,
                                  kith_features_at(call->view, place)};
        const kith_matrix to = kith_rows_of(*out, place - call->begin, 1);
        const float *scales = place < own->rows ? kith_row(own, place) : call->value[SCALES].values;
        kith_rowwise()->scale_columns(&from, scales, NULL, &to, false);
    }
}

static void scale_features_backward(const kith_call *call) {
    const kith_matrix *own = &probe_of(call)->own_slopes;
    for (int32_t place = call->begin; place < call->end; place++) {
        const kith_matrix from = kith_rows_of(call->gradient[OUT], place - call->begin, 1);
        const bool apart = place < own->rows;
        const kith_matrix to = apart ? kith_rows_of(*own, place, 1) : call->gradient[SCALES];
        kith_rowwise()->scale_columns(&from, kith_features_at(call->view, place), NULL, &to,
                                      !apart);
    }
}

kith_tensor *kith_scaled_features(kith_tape *tape) {
    static const kith_op_type type = {
        .forward = {{scale_features, .reads = VALUE(SCALES), .writes = VALUE(OUT)}},
        .backward = {
            {scale_features_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(SCALES)}}};
    const kith_probe *probe = tape->probe;
    kith_tensor *out = kith_row_tensor(tape, probe->features->columns);
    kith_record(tape,
                &(kith_op){&type, {out, probe->features}, .settings = &probe, sizeof(void *)});
    return out;
}

static void scale_entries(const kith_call *call) {
    const kith_matrix *own = &probe_of(call)->own_scales;
    float *to = call->value[OUT].values;
    for (int32_t place = call->begin; place < call->end; place++) {
        const kith_sparse_row row = kith_sparse_features_at(call->view, place);
        const float *scales = place < own->rows ? kith_row(own, place) : call->value[SCALES].values;
        for (int32_t i = 0; i < row.count; i++) *to++ = row.values[i] * scales[row.indices[i]];
    }
}

static void scale_entries_backward(const kith_call *call) {
    const kith_matrix *own = &probe_of(call)->own_slopes;
    const float *from = call->gradient[OUT].values;
    for (int32_t place = call->begin; place < call->end; place++) {
        const kith_sparse_row row = kith_sparse_features_at(call->view, place);
        const bool apart = place < own->rows;
        float *slopes = apart ? kith_row(own, place) : call->gradient[SCALES].values;
        for (int32_t i = 0; i < row.count; i++)
            slopes[row.indices[i]] = *from++ * row.values[i] + (apart ? 0 : slopes[row.indices[i]]);
    }
}

kith_tensor *kith_scaled_entries(kith_tape *tape, kith_tensor *entries) {
    static const kith_op_type type = {
        .forward = {{scale_entries, .reads = VALUE(SCALES) | VALUE(WEIGHTS), .writes = VALUE(OUT)}},
        .backward = {{scale_entries_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(SCALES)}}};
    const kith_probe *probe = tape->probe;
    kith_tensor *out = kith_link_column(tape, entries->links);
    kith_record(
        tape,
        &(kith_op){&type, {out, probe->features, entries}, .settings = &probe, sizeof(void *)});
    return out;
}

static void scale_links(const kith_call *call) {
    const kith_matrix weights = call->value[WEIGHTS], out = call->value[OUT];
    kith_clear(out);
    for (int32_t link = 0; link < out.rows; link++)
        for (int32_t h = 0; h < out.columns; h++)
            kith_row(&out, link)[h] =
                kith_row(&weights, link)[h] * call->value[SCALES].values[link];
}

static void scale_links_backward(const kith_call *call) {
    const kith_matrix d_out = call->gradient[OUT];
    for (int32_t link = 0; link < d_out.rows; link++)
        for (int32_t h = 0; h < d_out.columns; h++) {
            const float d = kith_row(&d_out, link)[h];
            kith_row(&call->gradient[WEIGHTS], link)[h] += d * call->value[SCALES].values[link];
            call->gradient[SCALES].values[link] += d * kith_row(&call->value[WEIGHTS], link)[h];
        }
}

kith_tensor *kith_scaled_links(kith_tape *tape, kith_tensor *weights) {
    enum { INPUTS = VALUE(SCALES) | VALUE(WEIGHTS) };
    static const kith_op_type type = {
        .forward = {{scale_links, .reads = INPUTS, .writes = VALUE(OUT)}},
        .backward = {{scale_links_backward, .reads = INPUTS | GRADIENT(OUT),
                      .writes = GRADIENTS_OF(INPUTS)}}};
    kith_tensor *scales = tape->probe ? tape->probe->links : NULL;
    if (!scales || scales->links != weights->links) return weights;
    kith_tensor *out = kith_tensor_like(tape, weights);
    kith_record(tape, &(kith_op){&type, {out, scales, weights}, weights->links});
    return out;
}
