#include "io/first_line.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "io/text.h"

static const char DIGITS[] = "0123456789";

/* "Drug", "node_1" or "Source ID". */
static bool starts_with_heading_word(const char *text) {
    char word[16];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(text, "0123456789_-. "), text);
    return kith_is_one_of(
        word, "source|target|from|to|src|dst|head|tail|start|end|parent|child|id|"
              "node|vertex|u|v|gene|protein|drug|disease|patient|user|item|"
              "citing|cited|sender|receiver|origin|destination|"
              "subject|predicate|object|relation|case|reaction|event|medication|diagnosis|"
              "chemical|compound|indication|condition|symptom|phenotype");
}

bool kith_has_heading_words(const kith_first_field *fields, int32_t count) {
    int32_t words = 0;
    for (int32_t c = 0; c < count; c++)
        words += starts_with_heading_word(fields[c].text) && !strpbrk(fields[c].text, DIGITS);
    return words >= 2;
}

/* Whether an id starts as the text does before any digit, as node7 does beside node1. */
static bool has_relatives(kith_first_field field) {
    const size_t stem = strcspn(field.text, DIGITS);
    for (int32_t i = field.first_id; field.text[stem] && i < field.ids->count; i++) {
        const char *id = kith_dictionary_text(field.ids, i);
        if (strncmp(id, field.text, stem) == 0 && kith_is_digit(id[stem])) return true;
    }
    return false;
}

/* Whether all the ids have a digit, and the text has none; or are numbers, and it is not. */
static bool stands_out(kith_first_field field) {
    bool numbers = !kith_is_digit(field.text[0]), digits = !strpbrk(field.text, DIGITS);
    for (int32_t i = field.first_id; i < field.ids->count && (numbers || digits); i++) {
        const char *id = kith_dictionary_text(field.ids, i);
        numbers &= !id[strspn(id, DIGITS)];
        digits &= strpbrk(id, DIGITS) != NULL;
    }
    return field.ids->count > field.first_id && (numbers || digits);
}

static bool ends_in_id(const char *text) {
    const size_t length = strlen(text);
    return length >= 2 && strcasecmp(text + length - 2, "id") == 0;
}

/* A header's words go into a report that is shared, so one odd field does not make a header: it may
 * be a patient's id. */
kith_first_line kith_judge_first_line(const kith_first_field *fields, int32_t count) {
    int32_t recurring = 0, akin = 0, odd = 0, numbered = 0, words = 0;
    bool names_ids = false;
    for (int32_t c = 0; c < count; c++) {
        const char *text = fields[c].text;
        recurring += kith_dictionary_find(fields[c].ids, text, strlen(text)) >= fields[c].first_id;
        akin += kith_is_digit(text[text[0] == '-']) || has_relatives(fields[c]);
        const bool is_odd = stands_out(fields[c]);
        odd += is_odd;
        names_ids |= is_odd && ends_in_id(text);
        words += starts_with_heading_word(text);
        numbered += text[0] == '0' + c && !text[1];
    }
    const kith_first_field last = fields[count - 1];
    const bool alone = last.ids->count == last.first_id;
    const bool worded = kith_has_heading_words(fields, count);
    /* pandas calls unnamed columns 0, 1 and 2. */
    if (numbered == count && recurring == 0 && !alone && !has_relatives(last))
        return KITH_FIRST_IS_HEADER;
    /* "reaction" may be a reaction too. */
    if (recurring == 1 && akin == 0 && words == count && worded) return KITH_FIRST_IS_HEADER;
    if (recurring > 0 || akin > 0) return KITH_FIRST_IS_EDGE;
    if (names_ids || worded || (!alone && odd + words >= 2)) return KITH_FIRST_IS_HEADER;
    return alone ? KITH_FIRST_IS_EDGE : KITH_FIRST_MAY_BE_HEADER;
}
