#include "models/model.h"

#include <string.h>

extern const kith_model kith_auto, kith_auto_graph, kith_diffusion;
extern const kith_model kith_lr, kith_mlp, kith_gcn, kith_gat, kith_dgc, kith_grand,
    kith_nodeformer, kith_difformer, kith_difformer_a, kith_difformer_attn, kith_difformer_nograph;
extern const kith_model kith_sgc, kith_fastgcn, kith_gin, kith_lnet, kith_adalnet, kith_dgi,
    kith_robustgcn, kith_disengcn;

const kith_model *const kith_models[] = {
    &kith_auto,
    &kith_diffusion,
    &kith_lr,
    &kith_mlp,
    &kith_gcn,
    &kith_gat,
    &kith_dgc,
    &kith_grand,
    &kith_nodeformer,
    &kith_difformer,
    &kith_difformer_a,
    &kith_difformer_attn,
    &kith_difformer_nograph,
    &kith_sgc,
    &kith_fastgcn,
    &kith_gin,
    &kith_lnet,
    &kith_adalnet,
    &kith_dgi,
    &kith_robustgcn,
    &kith_disengcn,
    NULL,
};

extern const kith_model kith_text_auto, kith_text_sgc, kith_text_gcn, kith_text_lr;

static const kith_model *const TEXT_MODELS[] = {&kith_text_auto, &kith_text_sgc, &kith_text_gcn,
                                                &kith_text_lr, NULL};

static const kith_model *find_among(const kith_model *const *model, const char *name) {
    while (*model && strcmp((*model)->name, name) != 0) model++;
    return *model;
}

const kith_model *kith_find_model(const char *name) {
    return find_among(kith_models, name);
}

const kith_model *kith_find_model_for(kith_feature_source source, const char *name) {
    if (source == KITH_FROM_TEXT) return find_among(TEXT_MODELS, name);
    const kith_model *model = kith_find_model(name);
    return source != KITH_FROM_COLUMNS && model == &kith_auto ? &kith_auto_graph : model;
}
