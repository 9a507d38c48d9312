/* Excel's .xlsx: a zip archive of XML files, laid out by ECMA-376. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "io/build.h"
#include "io/limits.h"
#include "io/sheet_styles.h"
#include "io/workbook.h"
#include "io/zipped_xml.h"

typedef struct {
    kith_archive archive;
    kith_dictionary links;                  /* the ids by which the workbook names its parts */
    kith_buffer targets;                    /* const char *: each link's member of the archive */
    kith_buffer sheet_names, sheet_members; /* const char * */
    const char *strings_member, *styles_member;

    kith_buffer strings, string_starts; /* the shared strings; size_t */
    kith_sheet_styles styles;
    bool in_cell_styles, in_phonetics;

    kith_sheet *sheet;
    int32_t row, column;
    char type[12];
    int64_t style;
    bool has_formula;
    kith_buffer value;
    kith_arena arena;
} xlsx;

static bool is(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && is(text + strlen(text) - strlen(end), end);
}

static kith_status append(kith_buffer *buffer, const void *item, size_t size, kith_error *error) {
    return kith_buffer_add(buffer, item, size) ? KITH_OK : kith_out_of_memory(error);
}

/* -1 unless the text is a whole number below `limit`. */
static int64_t index_below(const char *text, size_t limit) {
    char *end;
    const long long index = strtoll(text, &end, 10);
    return end > text && !*end && index >= 0 && (size_t)index < limit ? index : -1;
}

static kith_status on_link(void *user, const char *element, const char **attributes,
                           kith_error *error) {
    xlsx *self = user;
    if (!is(element, "Relationship")) return KITH_OK;
    const char *id = kith_xml_attribute(attributes, "Id"),
               *type = kith_xml_attribute(attributes, "Type"),
               *target = kith_xml_attribute(attributes, "Target");
    const char *member = target[0] == '/' ? kith_arena_format(&self->arena, "%s", target + 1)
                                          : kith_arena_format(&self->arena, "xl/%s", target);
    const int32_t known = self->links.count,
                  link = kith_dictionary_add(&self->links, id, strlen(id));
    if (!member || link < 0) return kith_out_of_memory(error);
    if (link < known) return kith_archive_damaged(&self->archive, error);
    if (ends_with(type, "/sharedStrings")) self->strings_member = member;
    if (ends_with(type, "/styles")) self->styles_member = member;
    return append(&self->targets, &member, sizeof member, error);
}

static kith_status on_book(void *user, const char *element, const char **attributes,
                           kith_error *error) {
    xlsx *self = user;
    if (is(element, "workbookPr") &&
        kith_is_one_of(kith_xml_attribute(attributes, "date1904"), "1|true"))
        self->styles.from_1904 = true;
    if (!is(element, "sheet")) return KITH_OK;
    const char *id = kith_xml_attribute(attributes, "id");
    const int32_t link = kith_dictionary_find(&self->links, id, strlen(id));
    if (link < 0) return kith_archive_damaged(&self->archive, error);
    const char *name =
        kith_arena_format(&self->arena, "%s", kith_xml_attribute(attributes, "name"));
    if (!name) return kith_out_of_memory(error);
    KITH_TRY(append(&self->sheet_names, &name, sizeof name, error));
    return append(&self->sheet_members, self->targets.bytes + (size_t)link * sizeof name,
                  sizeof name, error);
}

static kith_status on_style(void *user, const char *element, const char **attributes,
                            kith_error *error) {
    xlsx *self = user;
    const int64_t format = index_below(kith_xml_attribute(attributes, "numFmtId"), UINT16_MAX);
    bool added = true;
    if (is(element, "cellXfs")) self->in_cell_styles = true;
    if (is(element, "numFmt") && format >= 0)
        added = kith_add_number_format(&self->styles, (uint16_t)format,
                                       kith_xml_attribute(attributes, "formatCode"));
    if (is(element, "xf") && self->in_cell_styles)
        added = kith_add_cell_style(&self->styles, (uint16_t)kith_max(format, 0));
    return added ? KITH_OK : kith_out_of_memory(error);
}

static kith_status on_style_end(void *user, const char *element, const char *text,
                                kith_error *error) {
    (void)text, (void)error;
    if (is(element, "cellXfs")) ((xlsx *)user)->in_cell_styles = false;
    return KITH_OK;
}

/* Excel writes a control character, or an underscore that would look like one, as _x000D_. */
static kith_status append_text(kith_buffer *buffer, const char *text, kith_error *error) {
    for (const char *mark; (mark = strstr(text, "_x00"));) {
        const bool escape =
            strspn(mark + 4, "0123456789ABCDEFabcdef") == 2 && mark[6] == '_' && mark[4] < '8';
        KITH_TRY(append(buffer, text, (size_t)(mark - text) + !escape, error));
        const char byte = escape ? (char)strtol(mark + 4, NULL, 16) : '\0';
        if (byte) KITH_TRY(append(buffer, &byte, 1, error));
        text = mark + (escape ? 7 : 1);
    }
    return append(buffer, text, strlen(text), error);
}

static kith_status on_string(void *user, const char *element, const char **attributes,
                             kith_error *error) {
    (void)attributes;
    xlsx *self = user;
    if (is(element, "rPh")) self->in_phonetics = true;
    if (!is(element, "si")) return KITH_OK;
    KITH_TRY(append(&self->strings, "", 1, error)); /* ends the one before */
    return append(&self->string_starts, &self->strings.length, sizeof(size_t), error);
}

static kith_status on_string_end(void *user, const char *element, const char *text,
                                 kith_error *error) {
    xlsx *self = user;
    if (is(element, "rPh")) self->in_phonetics = false;
    return is(element, "t") && !self->in_phonetics ? append_text(&self->strings, text, error)
                                                   : KITH_OK;
}

/* Rows and cells may leave out their place, and then follow the one before. */
static kith_status on_cell(void *user, const char *element, const char **attributes,
                           kith_error *error) {
    xlsx *self = user;
    if (is(element, "c")) {
        int32_t column = 0;
        for (const char *at = kith_xml_attribute(attributes, "r");
             *at >= 'A' && *at <= 'Z' && column <= KITH_MAX_COLUMNS; at++)
            column = 26 * column + *at - 'A' + 1;
        self->column = column ? column : self->column + 1;
        self->style = index_below(kith_xml_attribute(attributes, "s"), INT32_MAX);
        snprintf(self->type, sizeof self->type, "%s", kith_xml_attribute(attributes, "t"));
        self->has_formula = false;
        self->value.length = 0;
        if (self->column > KITH_MAX_COLUMNS) return kith_archive_damaged(&self->archive, error);
    } else if (is(element, "row")) {
        const int64_t row = index_below(kith_xml_attribute(attributes, "r"), INT32_MAX);
        self->row = row > 0 ? (int32_t)row : self->row + 1;
        self->column = 0;
        return kith_table_check_rows(self->sheet->grid.table, self->row, error);
    }
    self->has_formula |= is(element, "f");
    self->in_phonetics |= is(element, "rPh");
    return KITH_OK;
}

static kith_status put_cell(xlsx *self, kith_error *error) {
    if (self->value.length == 0) {
        if (!self->has_formula || is(self->type, "str")) return KITH_OK;
        return kith_sheet_uncomputed(self->sheet, self->row, self->column, error);
    }
    const char *text = self->value.bytes;
    double number = NAN;
    kith_spelling date;
    if (is(self->type, "s")) {
        const int64_t index = index_below(text, self->string_starts.length / sizeof(size_t));
        if (index < 0) return kith_archive_damaged(&self->archive, error);
        text = self->strings.bytes + ((const size_t *)self->string_starts.bytes)[index];
    } else if (is(self->type, "b")) {
        text = is(text, "0") ? "FALSE" : "TRUE";
    } else if (is(self->type, "n") || !self->type[0]) {
        number = kith_lone_number(text, self->value.length);
    }
    if (!isnan(number)) text = kith_apply_style(&self->styles, self->style, &number, &date);
    return kith_sheet_put(self->sheet, self->row, self->column, text, number, error);
}

static kith_status on_cell_end(void *user, const char *element, const char *text,
                               kith_error *error) {
    xlsx *self = user;
    if (is(element, "rPh")) self->in_phonetics = false;
    if (is(element, "v") || (is(element, "t") && !self->in_phonetics))
        return append_text(&self->value, text, error);
    return is(element, "c") ? put_cell(self, error) : KITH_OK;
}

static kith_status read_sheet(void *reader, int32_t index, kith_sheet *sheet, kith_error *error) {
    xlsx *self = reader;
    self->sheet = sheet;
    self->row = self->column = 0;
    return kith_read_xml(&self->archive, ((const char **)self->sheet_members.bytes)[index],
                         (kith_xml_handler){on_cell, on_cell_end, self}, error);
}

static kith_status read_parts(xlsx *self, const kith_read_options *options, kith_table *table,
                              kith_error *error) {
    const kith_archive *archive = &self->archive;
    KITH_TRY(kith_read_xml(archive, "xl/_rels/workbook.xml.rels",
                           (kith_xml_handler){on_link, NULL, self}, error));
    KITH_TRY(
        kith_read_xml(archive, "xl/workbook.xml", (kith_xml_handler){on_book, NULL, self}, error));
    if (self->styles_member)
        KITH_TRY(kith_read_xml(archive, self->styles_member,
                               (kith_xml_handler){on_style, on_style_end, self}, error));
    if (self->strings_member)
        KITH_TRY(kith_read_xml(archive, self->strings_member,
                               (kith_xml_handler){on_string, on_string_end, self}, error));
    const kith_workbook book = {(int32_t)(self->sheet_names.length / sizeof(char *)),
                                (const char **)self->sheet_names.bytes, read_sheet, self};
    return kith_read_workbook(&book, options, table, archive->monitor, error);
}

kith_status kith_read_xlsx(kith_input *input, const kith_read_options *options, kith_table *table,
                           const kith_monitor *monitor, kith_error *error) {
    const char *path;
    KITH_TRY(kith_input_as_file(input, &path, monitor, error));
    xlsx self = {.archive = {zip_open(path, ZIP_RDONLY, NULL), input->name, monitor}};
    if (!self.archive.zip) return kith_archive_damaged(&self.archive, error);
    const kith_status status = read_parts(&self, options, table, error);
    zip_discard(self.archive.zip);
    kith_buffer *const buffers[] = {&self.targets, &self.sheet_names,   &self.sheet_members,
                                    &self.strings, &self.string_starts, &self.value};
    for (int32_t i = 0; i < KITH_COUNT(buffers); i++) free(buffers[i]->bytes);
    kith_dictionary_free(&self.links);
    kith_sheet_styles_free(&self.styles);
    kith_arena_free(&self.arena);
    return status;
}
