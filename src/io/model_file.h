/* The container of model.kith: a few stores of named arrays, with a version and a checksum.
 * docs/model-file.md gives the layout. */
#ifndef KITH_IO_MODEL_FILE_H
#define KITH_IO_MODEL_FILE_H

#include <stdio.h>

#include "base/store.h"
#include "kith/status.h"

#define KITH_MODEL_FILE "model.kith"

/* A failed write stays in the stream's error flag. */
void kith_write_model_file(FILE *stream, const kith_store *const *stores, int32_t store_count);

/* Fills `store_count` empty stores from a file, which may be gzipped. The caller frees them, even
 * after a failure. *hash is the XXH3 of its bytes. What the arrays hold is still to be checked.
 * Messages call the file `name`. */
kith_status kith_read_model_file(const char *path, const char *name, kith_store *const *stores,
                                 int32_t store_count, uint64_t *hash, kith_error *error);

/* The reader takes a file, for zlib's sake. This one lies in memory, and in no folder. */
typedef struct {
    int descriptor; /* the caller closes it, unless the opening failed */
    char path[32];
} kith_memory_file;
kith_status kith_open_memory_file(const void *bytes, size_t size, kith_memory_file *file,
                                  kith_error *error);

#endif
