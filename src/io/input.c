#include "io/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/monitor.h"
#include "io/limits.h"
#include "io/text.h"

enum { PIECE = 1 << 16, ROUND_BYTES = 1 << 20, LARGE_COPY = 32 << 20 };

static bool is_standard_input(const kith_input *input) {
    return strcmp(input->path, "-") == 0;
}

/* 0 unless the input is a regular file. */
static int64_t size_on_disk(const kith_input *input) {
    struct stat status;
    if (input->given || is_standard_input(input) || stat(input->path, &status) != 0) return 0;
    return S_ISREG(status.st_mode) ? status.st_size : 0;
}

bool kith_can_be_read_again(const char *path) {
    return size_on_disk(&(kith_input){.path = path, .given = kith_find_given(path)}) > 0;
}

static kith_status no_such_file(const char *path, kith_error *error) {
    const char *slash = strrchr(path, '/'), *wanted = slash ? slash + 1 : path;
    char folder[PATH_MAX], nearest[NAME_MAX + 1] = "";
    snprintf(folder, sizeof folder, "%.*s", (int)(wanted - path), path);
    int32_t least = (int32_t)strlen(wanted) / 3 + 2;
    DIR *listing = opendir(slash ? folder : ".");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const int32_t distance = kith_edit_distance(wanted, entry->d_name);
        if (distance >= least || entry->d_name[0] == '.') continue;
        least = distance;
        snprintf(nearest, sizeof nearest, "%s", entry->d_name);
    }
    if (listing) closedir(listing);
    if (!nearest[0]) return kith_fail(error, KITH_ERR_INPUT, "%s: no such file", path);
    return kith_fail(error, KITH_ERR_INPUT, "%s: no such file. Did you mean %s%s?", path, folder,
                     kith_show(nearest).text);
}

/* Appends up to `size` of the file's bytes to `buffer`. */
static kith_status read_more(kith_input *input, kith_buffer *buffer, size_t size,
                             kith_error *error) {
    if (!kith_buffer_reserve(buffer, size)) return kith_out_of_memory(error);
    if (input->drained) return KITH_OK;
    char *room = buffer->bytes + buffer->length;
    const int count = gzread(input->file, room, (unsigned)size);
    int code;
    gzerror(input->file, &code);
    if (code == Z_MEM_ERROR) return kith_out_of_memory(error);
    if (code == Z_ERRNO)
        return kith_fail(error, KITH_ERR_INPUT, "%s: cannot read it: %m", input->name);
    if (code != Z_OK || count < 0)
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s: the gzip data is damaged or cut short. Copy the file again",
                         input->name);
    XXH3_64bits_update(input->hash, room, (size_t)count);
    buffer->length += (size_t)count;
    input->total += (uint64_t)count;
    input->drained = (size_t)count < size;
    /* A pipe has no offset, which comes out as the largest size. */
    return kith_check_unpacking(input->name, (uint64_t)gzoffset(input->file), input->total, error);
}

kith_status kith_input_open(kith_input *input, const char *path, const char *encoding,
                            kith_error *error) {
    input->path = path;
    input->name = is_standard_input(input) ? "standard input" : path;
    if (!(input->hash = XXH3_createState())) return kith_out_of_memory(error);
    XXH3_64bits_reset(input->hash);
    if ((input->given = kith_find_given(path))) return KITH_OK;
    if (encoding) {
        input->converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)input->converter == -1)
            return kith_fail(error, KITH_ERR_USAGE,
                             "--encoding: '%s' is unknown. Try windows-1252 or utf-16; "
                             "`iconv -l` lists them all",
                             kith_show(encoding).text);
        input->encoding = encoding;
    }
    const int descriptor = is_standard_input(input) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                    : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno == ENOENT) return no_such_file(path, error);
    if (descriptor < 0)
        return kith_fail(error, KITH_ERR_INPUT, "%s: cannot open it: %m", input->name);
    input->file = gzdopen(descriptor, "rb");
    if (input->file) return read_more(input, &input->raw, PIECE, error);
    close(descriptor);
    return kith_out_of_memory(error);
}

static void drop_front(kith_buffer *buffer, size_t size) {
    buffer->length -= size;
    memmove(buffer->bytes, buffer->bytes + size, buffer->length);
    buffer->bytes[buffer->length] = '\0';
}

static kith_status convert_more(kith_input *input, kith_error *error) {
    KITH_TRY(read_more(input, &input->raw, input->raw.length < PIECE ? PIECE : 0, error));
    size_t left = input->raw.length, room = 4 * left;
    if (!kith_buffer_reserve(&input->text, room + 1)) return kith_out_of_memory(error);
    char *from = input->raw.bytes, *to = input->text.bytes + input->text.length;
    const bool stopped = iconv(input->converter, &from, &left, &to, &room) == (size_t)-1;
    const bool invalid = stopped && (errno == EILSEQ || (errno == EINVAL && input->drained));
    if (invalid) *to++ = (char)0xff;
    input->text.length = (size_t)(to - input->text.bytes);
    drop_front(&input->raw, input->raw.length - left);
    input->ended = invalid || (input->drained && left == 0);
    return KITH_OK;
}

static kith_status copy_more(kith_input *input, size_t size, kith_error *error) {
    if (!kith_buffer_add(&input->text, input->raw.bytes, input->raw.length))
        return kith_out_of_memory(error);
    input->raw.length = 0;
    if (input->text.length < size)
        KITH_TRY(read_more(input, &input->text, size - input->text.length, error));
    input->ended = input->drained;
    return KITH_OK;
}

kith_status kith_input_fill(kith_input *input, size_t size, kith_error *error) {
    if (input->given) return kith_wrong_given(input->given, "a file", error);
    const bool first = input->text.bytes == NULL;
    if (!kith_buffer_reserve(&input->text, 0)) return kith_out_of_memory(error);
    while (!input->ended && input->text.length < size)
        KITH_TRY(input->encoding ? convert_more(input, error) : copy_more(input, size, error));
    input->text.bytes[input->text.length] = '\0';
    if (first && strncmp(input->text.bytes, "\xef\xbb\xbf", 3) == 0) drop_front(&input->text, 3);
    return KITH_OK;
}

void kith_input_consume(kith_input *input, size_t size) {
    drop_front(&input->text, size);
}

/* Reads and consumes the whole lines that the input holds. */
static kith_status read_held_lines(kith_input *input, kith_line_reader *read, void *user,
                                   kith_error *error) {
    const char *at = input->text.bytes, *const end = at + input->text.length;
    while (at < end) {
        if (input->skim) KITH_TRY(input->skim(user, &at, error));
        if (at == end) break;
        const size_t length = strcspn(at, "\r\n");
        if (at + length + 1 >= end && !input->ended) break;
        input->line++;
        if (kith_valid_length(at, length) < length || (at + length < end && !at[length]))
            return kith_input_bad_text(input, input->line, error);
        KITH_TRY(read(user, at, length, error));
        at = at + length == end ? end : kith_next_line(at + length);
    }
    if (end - at > KITH_MAX_CELL_BYTES)
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s, line %lld: it is longer than kith's limit of %d bytes", input->name,
                         (long long)input->line + 1, KITH_MAX_CELL_BYTES);
    kith_input_consume(input, (size_t)(at - input->text.bytes));
    return KITH_OK;
}

kith_status kith_read_lines(kith_input *input, kith_line_reader *read, void *user,
                            const char *stage, const kith_monitor *monitor, kith_error *error) {
    while (!input->ended) {
        KITH_TRY(kith_progress(monitor, stage, kith_input_progress(input), error));
        KITH_TRY(kith_input_fill(input, input->text.length + ROUND_BYTES, error));
        KITH_TRY(read_held_lines(input, read, user, error));
    }
    return KITH_OK;
}

kith_status kith_input_bad_text(const kith_input *input, int64_t line, kith_error *error) {
    return kith_fail(
        error, KITH_ERR_INPUT,
        "%s, line %lld: this is not %s text, or holds a NUL. Name the file's encoding, as in "
        "--encoding windows-1252 or --encoding utf-16, or save it as UTF-8",
        input->name, (long long)line, input->encoding ? input->encoding : "UTF-8");
}

/* Moves the copy to a disk, under the same descriptor. Where that fails, it stays in memory. */
static void spill(kith_input *input) {
    const int copy = input->copy - 1;
    const int file = open(input->spill_folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    input->spill_folder = NULL;
    if (file < 0) return;
    const off_t size = lseek(copy, 0, SEEK_CUR);
    if (sendfile(file, copy, &(off_t){0}, (size_t)size) == size) dup3(file, copy, O_CLOEXEC);
    close(file);
}

kith_status kith_input_as_file(kith_input *input, const char **path, const kith_monitor *monitor,
                               kith_error *error) {
    *path = input->path;
    if (size_on_disk(input) == 0 || !gzdirect(input->file)) {
        /* In memory, so that no patient's data is left in a temporary folder. */
        const int copy = memfd_create("table", MFD_CLOEXEC);
        if (copy < 0) return kith_out_of_memory(error);
        input->copy = copy + 1;
        snprintf(input->copy_path, sizeof input->copy_path, "/proc/self/fd/%d", copy);
        *path = input->copy_path;
    }
    while (input->raw.length > 0) {
        if (input->copy && write(input->copy - 1, input->raw.bytes, input->raw.length) !=
                               (ssize_t)input->raw.length)
            return kith_fail(error, KITH_ERR_MEMORY, "%s: there is no room for a copy of it",
                             input->name);
        if (input->copy && input->spill_folder && input->total > LARGE_COPY) spill(input);
        input->raw.length = 0;
        KITH_TRY(kith_progress(monitor, "reading", 0, error));
        KITH_TRY(read_more(input, &input->raw, 16 * PIECE, error));
    }
    return KITH_OK;
}

uint64_t kith_input_hash(const kith_input *input) {
    return XXH3_64bits_digest(input->hash);
}

double kith_input_progress(const kith_input *input) {
    const int64_t size = size_on_disk(input);
    return size > 0 ? (double)gzoffset(input->file) / (double)size : 0;
}

void kith_input_close(kith_input *input) {
    if (input->file) gzclose(input->file);
    if (input->encoding) iconv_close(input->converter);
    if (input->copy) close(input->copy - 1);
    XXH3_freeState(input->hash);
    free(input->raw.bytes);
    free(input->text.bytes);
    *input = (kith_input){0};
}
