#include "io/model_file.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define XXH_STATIC_LINKING_ONLY /* a state on the stack */
#include <xxhash.h>

#include "base/error.h"
#include "io/limits.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "arrays are stored as they lie in memory");

enum { VERSION = 1, LONGEST_NAME = 255, MOST_ARRAYS = 1 << 14 };

/* Small enough to be hashed while it is still in the cache. */
enum { PIECE = 1 << 18 };

/* As in PNG, a transfer that alters high bits or line ends spoils it. */
static const unsigned char MAGIC[8] = {0x89, 'K', 'I', 'T', 'H', '\r', '\n', 0x1a};

typedef struct {
    unsigned char magic[sizeof MAGIC];
    uint32_t version, store_count;
} file_header;

typedef struct {
    uint32_t name_length, type;
    uint64_t count;
} array_header;

static void put(FILE *stream, XXH3_state_t *checksum, const void *bytes, size_t size) {
    XXH3_64bits_update(checksum, bytes, size);
    fwrite(bytes, 1, size, stream);
}

void kith_write_model_file(FILE *stream, const kith_store *const *stores, int32_t store_count) {
    XXH3_state_t checksum;
    XXH3_64bits_reset(&checksum);
    file_header header = {.version = VERSION, .store_count = (uint32_t)store_count};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    put(stream, &checksum, &header, sizeof header);
    for (int32_t s = 0; s < store_count; s++) {
        uint32_t count = 0;
        for (const kith_array *array = stores[s]->first; array; array = array->next) count++;
        put(stream, &checksum, &count, sizeof count);
        for (const kith_array *array = stores[s]->first; array; array = array->next) {
            const array_header about = {(uint32_t)strlen(array->name), array->type,
                                        (uint64_t)array->count};
            put(stream, &checksum, &about, sizeof about);
            put(stream, &checksum, array->name, about.name_length);
            put(stream, &checksum, array->items, about.count * kith_item_size(array->type));
        }
    }
    const uint64_t sum = XXH3_64bits_digest(&checksum);
    fwrite(&sum, sizeof sum, 1, stream);
}

typedef struct {
    XXH3_state_t checksum;
    gzFile file;
    uint64_t left; /* bytes, after gunzip: nothing is allocated that the file cannot fill */
    const char *path, *name;
    kith_error *error;
} reader;

static kith_status damaged(const reader *from, const char *how) {
    return kith_fail(from->error, KITH_ERR_INPUT,
                     "%s is damaged: %s. Copy it again, or make it again with kith fit", from->name,
                     how);
}

static bool take(reader *from, void *bytes, uint64_t size) {
    if (size > from->left) return false;
    from->left -= size;
    for (char *at = bytes; size > 0;) {
        const int piece = size < PIECE ? (int)size : PIECE;
        if (gzread(from->file, at, (unsigned)piece) != piece) return false;
        XXH3_64bits_update(&from->checksum, at, (size_t)piece);
        at += piece;
        size -= (uint64_t)piece;
    }
    return true;
}

static kith_status measure(reader *from) {
    struct stat facts;
    if (stat(from->path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return kith_fail(from->error, KITH_ERR_INPUT,
                         "%s is not a file; give the " KITH_MODEL_FILE " that kith fit wrote",
                         from->name);
    from->left = (uint64_t)facts.st_size;
    if (gzdirect(from->file)) return KITH_OK;
    char piece[1 << 14];
    int size, problem;
    for (from->left = 0; (size = gzread(from->file, piece, sizeof piece)) > 0;) {
        from->left += (uint64_t)size;
        KITH_TRY(
            kith_check_unpacking(from->name, (uint64_t)facts.st_size, from->left, from->error));
    }
    gzerror(from->file, &problem);
    return problem == Z_OK && gzrewind(from->file) == 0 ? KITH_OK
                                                        : damaged(from, "it cannot be unzipped");
}

static kith_status read_header(reader *from, int32_t store_count) {
    file_header header;
    if (!take(from, &header, sizeof header) || memcmp(header.magic, MAGIC, sizeof MAGIC) != 0)
        return kith_fail(from->error, KITH_ERR_INPUT,
                         "%s is not a kith model, or is damaged; give the " KITH_MODEL_FILE
                         " that kith fit wrote",
                         from->name);
    if (header.version > VERSION)
        return kith_fail(from->error, KITH_ERR_INPUT,
                         "%s is in version %u of the model format, and this kith reads version %d; "
                         "it needs a newer kith",
                         from->name, header.version, VERSION);
    if (header.version != VERSION || header.store_count != (uint32_t)store_count)
        return damaged(from, "its header is wrong");
    return KITH_OK;
}

static kith_status read_store(reader *from, kith_store *store) {
    static const char CUT[] = "it is shorter than it says";
    uint32_t count;
    if (!take(from, &count, sizeof count)) return damaged(from, CUT);
    if (count > MOST_ARRAYS) return damaged(from, "it lists too many arrays");
    for (uint32_t i = 0; i < count; i++) {
        array_header about;
        char name[LONGEST_NAME + 1] = "";
        if (!take(from, &about, sizeof about)) return damaged(from, CUT);
        if (about.name_length > LONGEST_NAME || about.type > KITH_DOUBLE)
            return damaged(from, "an array's header is wrong");
        const kith_item_type type = (kith_item_type)about.type;
        if (!take(from, name, about.name_length) || about.count > from->left / kith_item_size(type))
            return damaged(from, CUT);
        void *items = kith_store_add(store, name, type, (int64_t)about.count);
        if (!items) return kith_out_of_memory(from->error);
        if (!take(from, items, about.count * kith_item_size(type))) return damaged(from, CUT);
    }
    return KITH_OK;
}

static kith_status read_all(reader *from, kith_store *const *stores, int32_t store_count,
                            uint64_t *hash) {
    KITH_TRY(measure(from));
    KITH_TRY(read_header(from, store_count));
    for (int32_t s = 0; s < store_count; s++) KITH_TRY(read_store(from, stores[s]));
    const uint64_t found = XXH3_64bits_digest(&from->checksum);
    uint64_t recorded;
    if (!take(from, &recorded, sizeof recorded) || from->left > 0 || recorded != found)
        return damaged(from, "its checksum does not match");
    *hash = XXH3_64bits_digest(&from->checksum);
    return KITH_OK;
}

kith_status kith_read_model_file(const char *path, const char *name, kith_store *const *stores,
                                 int32_t store_count, uint64_t *hash, kith_error *error) {
    reader from = {.file = gzopen(path, "rbe"), .path = path, .name = name, .error = error};
    if (!from.file)
        return kith_fail(error, KITH_ERR_INPUT, "cannot open %s: %s", name, strerror(errno));
    XXH3_64bits_reset(&from.checksum);
    const kith_status status = read_all(&from, stores, store_count, hash);
    gzclose(from.file);
    return status;
}

kith_status kith_open_memory_file(const void *bytes, size_t size, kith_memory_file *file,
                                  kith_error *error) {
    const int copy = file->descriptor = memfd_create("model", MFD_CLOEXEC);
    if (copy < 0) return kith_out_of_memory(error);
    const char *at = bytes, *end = at + size;
    for (ssize_t written; at < end && (written = write(copy, at, (size_t)(end - at))) > 0;)
        at += written;
    snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", copy);
    if (at == end) return KITH_OK;
    close(copy);
    return kith_out_of_memory(error);
}
