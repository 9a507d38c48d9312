#include "io/zipped_xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "io/dictionary.h"
#include "io/limits.h"

enum { PIECE = 1 << 16 };

typedef struct {
    const kith_archive *archive;
    kith_xml_handler handler;
    XML_Parser parser;
    kith_buffer text;
    kith_status status;
    kith_error *error;
} xml_reader;

static const char *local_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *kith_xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(local_name(attributes[0]), name) == 0) return attributes[1];
    return "";
}

kith_status kith_archive_damaged(const kith_archive *archive, kith_error *error) {
    return kith_fail(error, KITH_ERR_INPUT,
                     "%s: this zip file is not an .xlsx workbook, or is damaged. Unpack it, or "
                     "save it again as .xlsx or CSV",
                     archive->name);
}

static void on_open(void *user, const char *element, const char **attributes) {
    xml_reader *self = user;
    self->text.length = 0;
    if (self->status == KITH_OK && self->handler.open)
        self->status =
            self->handler.open(self->handler.user, local_name(element), attributes, self->error);
}

static void on_close(void *user, const char *element) {
    xml_reader *self = user;
    if (self->status == KITH_OK && self->handler.close)
        self->status = self->handler.close(self->handler.user, local_name(element),
                                           self->text.length ? self->text.bytes : "", self->error);
    self->text.length = 0;
}

static void on_text(void *user, const char *text, int length) {
    xml_reader *self = user;
    if (self->status != KITH_OK) return;
    if (self->text.length > KITH_MAX_CELL_BYTES)
        self->status = kith_fail(self->error, KITH_ERR_INPUT,
                                 "%s: a cell is longer than kith's limit of %d bytes",
                                 self->archive->name, KITH_MAX_CELL_BYTES);
    else if (!kith_buffer_add(&self->text, text, (size_t)length))
        self->status = kith_out_of_memory(self->error);
}

static kith_status stream(xml_reader *self, zip_file_t *file, const zip_stat_t *sizes) {
    const kith_archive *archive = self->archive;
    XML_SetUserData(self->parser, self);
    XML_SetElementHandler(self->parser, on_open, on_close);
    XML_SetCharacterDataHandler(self->parser, on_text);
    for (uint64_t total = 0;;) {
        char piece[PIECE];
        const zip_int64_t count = zip_fread(file, piece, sizeof piece);
        if (count < 0 || (total += (uint64_t)count) > sizes->size)
            return kith_archive_damaged(archive, self->error);
        const bool parsed = XML_Parse(self->parser, piece, (int)count, count == 0) == XML_STATUS_OK;
        KITH_TRY(self->status);
        if (!parsed)
            return XML_GetErrorCode(self->parser) == XML_ERROR_NO_MEMORY
                       ? kith_out_of_memory(self->error)
                       : kith_archive_damaged(archive, self->error);
        if (count == 0) return KITH_OK;
        KITH_TRY(kith_progress(archive->monitor, "reading", (double)total / (double)sizes->size,
                               self->error));
    }
}

kith_status kith_read_xml(const kith_archive *archive, const char *member, kith_xml_handler handler,
                          kith_error *error) {
    zip_stat_t sizes;
    if (zip_stat(archive->zip, member, ZIP_FL_NOCASE, &sizes) != 0)
        return kith_archive_damaged(archive, error);
    KITH_TRY(kith_check_unpacking(archive->name, sizes.comp_size, sizes.size, error));
    zip_file_t *file = zip_fopen_index(archive->zip, sizes.index, 0);
    if (!file) return kith_archive_damaged(archive, error);
    xml_reader self = {archive, handler, XML_ParserCreate(NULL), .error = error};
    const kith_status status =
        self.parser ? stream(&self, file, &sizes) : kith_out_of_memory(error);
    XML_ParserFree(self.parser);
    zip_fclose(file);
    free(self.text.bytes);
    return status;
}
