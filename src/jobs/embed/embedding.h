/* What the commands that embed a graph share. */
#ifndef KITH_JOBS_EMBED_EMBEDDING_H
#define KITH_JOBS_EMBED_EMBEDDING_H

#include "embed/method.h"
#include "io/dictionary.h"
#include "jobs/run.h"

#define KITH_EMBEDDING_FILE "embedding.txt"

/* From the options. Without --dim, there are 128 dimensions. */
kith_status kith_embed_settings_of(const kith_run *run, kith_embed_settings *settings);

/* Adds embedding.txt to the folder, and says which of its rows and columns are of no use. */
kith_status kith_write_embedding(kith_run *run, const kith_dictionary *ids,
                                 const kith_matrix *vectors);

#endif
