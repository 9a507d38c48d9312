#include "hyper/pairwise.h"

extern const kith_hyper_method kith_auto_tuples_method, kith_dhne_method, kith_she_method,
    kith_tensor_method, kith_hebe_method;

const kith_hyper_method *const kith_hyper_methods[] = {
    &kith_auto_tuples_method, &kith_dhne_method, &kith_she_method,
    &kith_tensor_method,      &kith_hebe_method, NULL};

static const kith_hyper_method *find_method(const char *name) {
    for (int32_t i = 0; kith_hyper_methods[i]; i++)
        if (strcmp(kith_hyper_methods[i]->name, name) == 0) return kith_hyper_methods[i];
    return kith_find_embed_method(name) ? &kith_pairwise_method : NULL;
}

bool kith_scores_by_pairs(const char *method) {
    const kith_hyper_method *found = find_method(method);
    return found && found->by_pairs;
}

const char *kith_summary_of_hyper_method(const char *method) {
    const kith_hyper_method *found = find_method(method);
    return found ? found->summary : "";
}

kith_status kith_fit_hyper(const kith_hyper_problem *problem, kith_arena *arena,
                           kith_hyper_model *out, kith_error *error) {
    const kith_hyper_method *method = find_method(problem->method);
    if (!method)
        return kith_fail(error, KITH_ERR_USAGE, "there is no method '%s'", problem->method);
    kith_arena scratch = {0};
    const kith_status status = method->fit(problem, arena, &scratch, out, error);
    kith_arena_free(&scratch);
    return status == KITH_OK && arena->failed ? kith_out_of_memory(error) : status;
}
