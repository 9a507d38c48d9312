#include "models/model.h"

#include <string.h>

extern const kith_model kith_auto, kith_diffusion;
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

const kith_model *kith_find_model(const char *name) {
    for (const kith_model *const *model = kith_models; *model; model++)
        if (strcmp((*model)->name, name) == 0) return *model;
    return NULL;
}
