/* The container is described in Microsoft's [MS-CFB], and the records in [MS-XLS]. */
#include "io/xls_formulas.h"

#include <freexl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <utf8proc.h>

#include "base/error.h"

enum { HEADER_BYTES = 512, ENTRY_BYTES = 128, MINI_SECTOR_BYTES = 64, SMALLEST_STREAM = 4096 };
enum {
    FORMULA = 0x06,
    NUMBER = 0x203,
    SHORT_NUMBER = 0x27e,
    SHORT_NUMBERS = 0xbd,
    DATE_SYSTEM = 0x22,
    NUMBER_FORMAT = 0x41e,
    CELL_STYLE = 0xe0,
    TRUTH_OR_ERROR = 0x205,
    END_OF_PART = 0x0a,
    SHEET = 0x85,
    STRING = 0x207,
    START_OF_PART = 0x809
};
static const uint32_t END_OF_CHAIN = 0xfffffffe;

static uint32_t read16(const char *at) {
    return (uint32_t)(uint8_t)at[0] | (uint32_t)(uint8_t)at[1] << 8;
}

static uint32_t read32(const char *at) {
    return read16(at) | read16(at + 2) << 16;
}

typedef struct {
    FILE *file;
    const void *book;
    size_t file_bytes;
    unsigned sector_bytes;
    char header[HEADER_BYTES];
} container;

static kith_status read_chain(const container *self, unsigned sector, kith_buffer *bytes) {
    while (sector != END_OF_CHAIN) {
        if (!kith_buffer_reserve(bytes, self->sector_bytes)) return KITH_ERR_MEMORY;
        if (bytes->length > self->file_bytes ||
            fseeko(self->file, ((off_t)sector + 1) * self->sector_bytes, SEEK_SET) != 0)
            return KITH_ERR_INPUT;
        const size_t count = fread(bytes->bytes + bytes->length, 1, self->sector_bytes, self->file);
        bytes->length += count;
        if (count == 0 || freexl_get_FAT_entry(self->book, sector, &sector) != FREEXL_OK)
            return KITH_ERR_INPUT;
    }
    return KITH_OK;
}

/* A small stream lies in pieces within the root's, with a table of its own that chains them. */
static kith_status read_small_stream(const container *self, const char *root, const char *entry,
                                     kith_buffer *bytes) {
    kith_buffer pieces = {0}, next = {0};
    kith_status status = read_chain(self, read32(root + 116), &pieces);
    if (status == KITH_OK) status = read_chain(self, read32(self->header + 60), &next);
    for (size_t piece = read32(entry + 116);
         status == KITH_OK && bytes->length < read32(entry + 120);) {
        if (piece >= pieces.length / MINI_SECTOR_BYTES || piece >= next.length / 4)
            status = KITH_ERR_INPUT;
        else if (!kith_buffer_add(bytes, pieces.bytes + piece * MINI_SECTOR_BYTES,
                                  MINI_SECTOR_BYTES))
            status = KITH_ERR_MEMORY;
        else
            piece = read32(next.bytes + 4 * piece);
    }
    free(pieces.bytes);
    free(next.bytes);
    return status;
}

static const char *find_workbook(const kith_buffer *directory) {
    static const char names[2][18] = {"W\0o\0r\0k\0b\0o\0o\0k\0", "B\0o\0o\0k\0"};
    for (int name = 0; name < 2; name++)
        for (size_t at = 0; at + ENTRY_BYTES <= directory->length; at += ENTRY_BYTES)
            if (memcmp(directory->bytes + at, names[name], name ? 10 : 18) == 0)
                return directory->bytes + at;
    return NULL;
}

static kith_status read_workbook_stream(container *self, kith_buffer *directory,
                                        kith_buffer *records) {
    struct stat facts;
    if (fstat(fileno(self->file), &facts) != 0 ||
        fread(self->header, HEADER_BYTES, 1, self->file) != 1)
        return KITH_ERR_INPUT;
    self->file_bytes = (size_t)facts.st_size;
    self->sector_bytes = read16(self->header + 30) == 12 ? 4096 : 512;
    KITH_TRY(read_chain(self, read32(self->header + 48), directory));
    const char *entry = find_workbook(directory);
    if (!entry) return KITH_ERR_INPUT;
    return read32(entry + 120) < SMALLEST_STREAM
               ? read_small_stream(self, directory->bytes, entry, records)
               : read_chain(self, read32(entry + 116), records);
}

kith_status kith_xls_records(const char *path, const void *book, kith_buffer *records) {
    container self = {.file = fopen(path, "rbe"), .book = book};
    if (!self.file) return KITH_ERR_INPUT;
    kith_buffer directory = {0};
    const kith_status status = read_workbook_stream(&self, &directory, records);
    free(directory.bytes);
    fclose(self.file);
    return status;
}

typedef struct {
    uint32_t type, size;
    const char *body;
} record;

static bool next_record(const kith_buffer *records, size_t *at, record *found) {
    if (*at + 4 > records->length) return false;
    const char *start = records->bytes + *at;
    *found = (record){read16(start), read16(start + 2), start + 4};
    *at += 4 + found->size;
    return *at <= records->length;
}

/* Excel 97 flags a text as UTF-16 or Latin-1; Excel 95 has single bytes and no flag. */
static const char *read_string(record string, bool flagged, kith_arena *arena) {
    const uint32_t start = 2 + flagged;
    if (string.size < start) return "";
    const uint32_t width = flagged && string.body[2] & 1 ? 2 : 1;
    uint8_t *text = KITH_NEW(arena, uint8_t, 3 * string.size + 1), *end = text;
    for (uint32_t at = start; text && at + width <= string.size; at += width) {
        const int32_t unit =
            width == 2 ? (int32_t)read16(string.body + at) : (uint8_t)string.body[at];
        end += utf8proc_encode_char(utf8proc_codepoint_valid(unit) ? unit : '?', end);
    }
    return (const char *)text;
}

static bool has_flagged_texts(record start_of_part) {
    return start_of_part.size < 2 || read16(start_of_part.body) >= 0x600;
}

kith_status kith_xls_styles(const kith_buffer *records, kith_sheet_styles *styles,
                            kith_arena *arena) {
    bool flagged = true, added = true;
    record found;
    for (size_t at = 0; added && next_record(records, &at, &found) && found.type != END_OF_PART;) {
        if (found.type == START_OF_PART) flagged = has_flagged_texts(found);
        if (found.type == DATE_SYSTEM && found.size >= 2) styles->from_1904 = found.body[0] != 0;
        if (found.size < 4) continue;
        if (found.type == CELL_STYLE)
            added = kith_add_cell_style(styles, (uint16_t)read16(found.body + 2));
        if (found.type == NUMBER_FORMAT) {
            const uint32_t skipped = 1 + flagged; /* Excel 95 counts these letters in one byte */
            const record text = {STRING, found.size - skipped, found.body + skipped};
            const char *code = read_string(text, flagged, arena);
            added = code && kith_add_number_format(styles, (uint16_t)read16(found.body), code);
        }
    }
    return added ? KITH_OK : KITH_ERR_MEMORY;
}

static const char *truth_or_error(bool is_error, bool value) {
    return is_error ? "#N/A" : value ? "TRUE" : "FALSE";
}

/* A result that is no number ends in two bytes 0xff, and its first byte says what it is. */
static kith_formula read_formula(record found) {
    const char *body = found.body;
    kith_formula formula = {(int32_t)read16(body), (int32_t)read16(body + 2),
                            .typed = found.type != FORMULA, .style = read16(body + 4)};
    if (found.type == TRUTH_OR_ERROR) {
        formula.text = truth_or_error(body[7], body[6]);
        return formula;
    }
    const uint64_t bits = read32(body + 6) | (uint64_t)read32(body + 10) << 32;
    if (bits >> 48 != 0xffff)
        memcpy(&formula.number, &bits, sizeof bits);
    else
        formula.text = body[6] == 1 || body[6] == 2 ? truth_or_error(body[6] == 2, body[8]) : "";
    return formula;
}

/* Two flags, then a whole number or the top of a double. */
static double read_short_number(uint32_t packed) {
    const uint64_t bits = (uint64_t)(packed & ~3u) << 32;
    double number;
    memcpy(&number, &bits, sizeof number);
    if (packed & 2) number = (int32_t)packed >> 2;
    return packed & 1 ? number / 100 : number;
}

/* False when out of memory. */
static bool add_cells(record found, const kith_sheet_styles *styles, kith_buffer *formulas) {
    if (found.type == SHORT_NUMBER || found.type == SHORT_NUMBERS) {
        for (uint32_t at = 4; at + 6 <= found.size; at += 6) {
            const kith_formula cell = {(int32_t)read16(found.body),
                                       (int32_t)(read16(found.body + 2) + at / 6),
                                       NULL,
                                       read_short_number(read32(found.body + at + 2)),
                                       true,
                                       read16(found.body + at)};
            if (!kith_is_plain_style(styles, cell.style) &&
                !kith_buffer_add(formulas, &cell, sizeof cell))
                return false;
        }
    } else if (((found.type == FORMULA || found.type == NUMBER) && found.size >= 14) ||
               (found.type == TRUTH_OR_ERROR && found.size >= 8)) {
        const kith_formula cell = read_formula(found);
        if (found.type != NUMBER || !kith_is_plain_style(styles, cell.style))
            return kith_buffer_add(formulas, &cell, sizeof cell);
    }
    return true;
}

static int compare_places(const void *left, const void *right) {
    const kith_formula *a = left, *b = right;
    return a->row != b->row ? a->row - b->row : a->column - b->column;
}

kith_status kith_xls_formulas(const kith_buffer *records, const kith_sheet_styles *styles,
                              int32_t sheet, kith_buffer *formulas, kith_arena *arena) {
    size_t at = 0;
    record found;
    do {
        if (!next_record(records, &at, &found)) return KITH_ERR_INPUT;
    } while (found.type != SHEET || found.size < 4 || sheet-- > 0);

    at = read32(found.body);
    bool flagged = true;
    for (int32_t depth = 0; next_record(records, &at, &found);) { /* charts are parts within it */
        if (found.type == START_OF_PART && depth++ == 0) flagged = has_flagged_texts(found);
        if (depth == 1 && !add_cells(found, styles, formulas)) return KITH_ERR_MEMORY;
        if (found.type == STRING && formulas->length > 0) {
            ((kith_formula *)(formulas->bytes + formulas->length))[-1].text =
                read_string(found, flagged, arena);
        } else if (found.type == END_OF_PART && --depth <= 0) {
            if (formulas->length > 0)
                qsort(formulas->bytes, formulas->length / sizeof(kith_formula),
                      sizeof(kith_formula), compare_places);
            return arena->failed ? KITH_ERR_MEMORY : KITH_OK;
        }
    }
    return KITH_ERR_INPUT;
}
