/* The bytes of one input file: gunzipped, hashed, and on request turned into UTF-8. */
#ifndef KITH_IO_INPUT_H
#define KITH_IO_INPUT_H

#include <iconv.h>
#include <xxhash.h>
#include <zlib.h>

#include "io/dictionary.h"
#include "io/given.h"

/* Start from {0}. */
typedef struct {
    const char *path;
    const char *name;        /* for messages */
    const kith_given *given; /* if the path names something in memory, which has no bytes */
    kith_buffer raw;         /* bytes not yet used; after opening, the file's first ones */
    kith_buffer text;        /* what kith_input_fill() gave and the reader has not consumed */
    int64_t line;            /* the one that kith_read_lines() is at, from 1 */
    /* May be set for kith_read_lines(): reads and counts any run of whole lines at `*at` that it
     * has a faster way for, and moves past them. A NUL ends the text. */
    kith_status (*skim)(void *user, const char **at, kith_error *error);
    bool ended; /* `text` holds all that is left */

    gzFile file;
    bool drained;
    uint64_t total;
    XXH3_state_t *hash;
    const char *encoding;
    iconv_t converter;
    int copy; /* 1 + the descriptor behind kith_input_as_file(), or 0 */
    char copy_path[32];
    const char *spill_folder; /* may be set: where a large copy goes, as a file without a name */
} kith_input;

/* "-" is standard input. `encoding` may be NULL. Close the input even after a failure. */
kith_status kith_input_open(kith_input *input, const char *path, const char *encoding,
                            kith_error *error);

/* Whether a path names a plain file, and no pipe or table in memory. */
bool kith_can_be_read_again(const char *path);

/* Reads until `text` holds `size` bytes or the input has ended, and puts a NUL after them. Bytes
 * that the encoding does not allow come out as invalid UTF-8. */
kith_status kith_input_fill(kith_input *input, size_t size, kith_error *error);

/* Removes the first `size` bytes of `text`. */
void kith_input_consume(kith_input *input, size_t size);

/* Where the line after the one that ends at `end` starts. Lines end in LF, CR LF or CR. */
static inline const char *kith_next_line(const char *end) {
    return end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
}

/* Hands each line of valid text, without its end, to `read`, and reports progress as `stage`. */
typedef kith_status kith_line_reader(void *user, const char *line, size_t length,
                                     kith_error *error);
kith_status kith_read_lines(kith_input *input, kith_line_reader *read, void *user,
                            const char *stage, const kith_monitor *monitor, kith_error *error);

/* The failure for a line that is not valid text. */
kith_status kith_input_bad_text(const kith_input *input, int64_t line, kith_error *error);

/* For libraries that seek: reads all, and gives the path of a plain file with the same bytes. */
kith_status kith_input_as_file(kith_input *input, const char **path, const kith_monitor *monitor,
                               kith_error *error);

/* Of the bytes read so far. */
uint64_t kith_input_hash(const kith_input *input);

/* How much of the file has been read, or 0 if its size is unknown. */
double kith_input_progress(const kith_input *input);

void kith_input_close(kith_input *input);

#endif
