#include "embed/method.h"

extern const kith_embed_method kith_embed_auto;
extern const kith_embed_method kith_embed_deepwalk;
extern const kith_embed_method kith_embed_node2vec;
extern const kith_embed_method kith_embed_line;
extern const kith_embed_method kith_embed_arope;

const kith_embed_method *const kith_embed_methods[] = {
    &kith_embed_auto, &kith_embed_deepwalk, &kith_embed_node2vec,
    &kith_embed_line, &kith_embed_arope,    NULL,
};

const kith_embed_method *kith_find_embed_method(const char *name) {
    for (const kith_embed_method *const *method = kith_embed_methods; *method; method++)
        if (strcmp((*method)->name, name) == 0) return *method;
    return NULL;
}
