#include "models/model.h"

#include <string.h>

const kith_model *const kith_models[] = {
    NULL,
};

const kith_model *kith_find_model(const char *name) {
    for (const kith_model *const *model = kith_models; *model; model++)
        if (strcmp((*model)->name, name) == 0) return *model;
    return NULL;
}
