#include "io/json.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"

json_t *kith_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *kith_json_text(const char *text) {
    if (!text) return json_null();
    const size_t length = strlen(text);
    utf8proc_uint8_t *copy = KITH_ALLOCATE(utf8proc_uint8_t, length + 1);
    if (!copy) return NULL;
    memcpy(copy, text, length + 1);
    for (size_t at = 0; at < length;) {
        utf8proc_int32_t character;
        const utf8proc_ssize_t size =
            utf8proc_iterate(copy + at, (utf8proc_ssize_t)(length - at), &character);
        if (size < 0) copy[at] = '?';
        at += size < 0 ? 1 : (size_t)size;
    }
    json_t *value = json_stringn_nocheck((const char *)copy, length);
    free(copy);
    return value;
}

char *kith_json_spell(const json_t *value) {
    /* json_dumps can lose a key, unreported, when its buffer fails to grow. */
    const size_t style = JSON_INDENT(2) | JSON_REAL_PRECISION(10);
    const size_t length = json_dumpb(value, NULL, 0, style);
    char *text = length ? KITH_ALLOCATE(char, length + 1) : NULL;
    if (text && json_dumpb(value, text, length, style) == length) return text;
    free(text);
    return NULL;
}

json_t *kith_json_count(double value) {
    return value >= 0 && value <= INT32_MAX ? json_integer((json_int_t)value) : json_null();
}
