#include "io/sheet_styles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DAY_SECONDS = 86400, DAYS_1900_TO_1970 = 25569, DAYS_1904_TO_1970 = 24107 };
enum { UNDEFINED, PLAIN, DATE, PERCENT };

/* Quoted and bracketed parts do not count. Units may stand unquoted too, as in 0.0 m, but only
 * beside a place for a digit. */
static char shown_by(const char *code) {
    bool date = false, digits = false;
    for (; *code && *code != ';'; code++) {
        if (strchr("\\_*", *code) && code[1])
            code++;
        else if (*code == '"' || *code == '[')
            code += 1 + strcspn(code + 1, *code == '"' ? "\"" : "]");
        else if (*code == '%')
            return PERCENT;
        else if (strchr("0#", *code))
            digits = true;
        else
            date |= !digits && strchr("dmyhsDMYHS", *code);
        if (!*code) break;
    }
    return date ? DATE : PLAIN;
}

/* ECMA-376, part 1, 18.8.30, with East Asia's dates. */
static char shown_by_built_in(uint16_t id) {
    if (id == 9 || id == 10) return PERCENT;
    const bool date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) ||
                      (id >= 50 && id <= 58);
    return date ? DATE : PLAIN;
}

bool kith_add_number_format(kith_sheet_styles *styles, uint16_t id, const char *code) {
    while (styles->formats.length <= id)
        if (!kith_buffer_add(&styles->formats, &(char){UNDEFINED}, 1)) return false;
    styles->formats.bytes[id] = shown_by(code);
    return true;
}

bool kith_add_cell_style(kith_sheet_styles *styles, uint16_t format) {
    const bool own = format < styles->formats.length && styles->formats.bytes[format] != UNDEFINED;
    const char shown = own ? styles->formats.bytes[format] : shown_by_built_in(format);
    return kith_buffer_add(&styles->styles, &shown, 1);
}

bool kith_is_plain_style(const kith_sheet_styles *styles, int64_t style) {
    return (uint64_t)style >= styles->styles.length || styles->styles.bytes[style] == PLAIN;
}

const char *kith_apply_style(const kith_sheet_styles *styles, int64_t style, double *number,
                             kith_spelling *room) {
    if (kith_is_plain_style(styles, style)) return NULL;
    if (styles->styles.bytes[style] == PERCENT) {
        /* A spreadsheet keeps 15 digits, so this gives back the number that was typed. */
        snprintf(room->text, sizeof room->text, "%.15g", 100 * *number);
        *number = strtod(room->text, NULL);
        return NULL;
    }
    const int32_t epoch = styles->from_1904 ? DAYS_1904_TO_1970 : DAYS_1900_TO_1970;
    *room = kith_spell_date((*number - epoch) * DAY_SECONDS);
    return room->text;
}

void kith_sheet_styles_free(kith_sheet_styles *styles) {
    free(styles->formats.bytes);
    free(styles->styles.bytes);
}
