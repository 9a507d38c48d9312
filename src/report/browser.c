/* The page's data is JSON, which assets/patients.js reads. A card's numbers are packed, since as
 * text they would take most of the time and room: in base64, as 32-bit floats, low byte first. */
#include "report/browser.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "explain/population.h"
#include "report/assets.h"
#include "report/markup.h"
#include "report/page.h"

/* The rest of 10 MB is for the last card, the heatmap and the script. */
enum { DATA_BYTES = 9300000 };
enum { LONGEST_TEXT = 400, ESCAPE_BYTES = 6, REASONS_SHOWN = 12, MOST_WARNINGS = 30 };

enum { RECORD_BYTES = 5 * KITH_MOST_CARD_COLUMNS + 12 * (REASONS_SHOWN + 1) };
typedef struct {
    int32_t size;
    uint8_t bytes[RECORD_BYTES];
} record;

/* No text can end the script element, since it holds no < sign. */
static void write_string(FILE *stream, const char *text) {
    if (!text) {
        fputs("null", stream);
        return;
    }
    const size_t length = kith_valid_length(text, strnlen(text, LONGEST_TEXT));
    fputc('"', stream);
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte == '<' || byte == '"' || byte == '\\')
            fprintf(stream, "\\u%04x", byte);
        else
            fputc(byte, stream);
    }
    fputs(text[length] ? "…\"" : "\"", stream);
}

static void write_strings(FILE *stream, const char *const *texts, int32_t count) {
    fputc('[', stream);
    for (int32_t i = 0; i < count; i++) {
        if (i) fputc(',', stream);
        write_string(stream, texts[i]);
    }
    fputc(']', stream);
}

static int64_t string_bytes(const char *text) {
    return 20 + (text ? ESCAPE_BYTES * (int64_t)strnlen(text, LONGEST_TEXT) : 0);
}

int64_t kith_card_column_bytes(const kith_card_column *column) {
    int64_t bytes = 100 + string_bytes(column->name) + string_bytes(column->description);
    for (int32_t i = 0; i < column->category_count; i++)
        bytes += string_bytes(column->categories[i]);
    return bytes;
}

/* JSON has no NaN. */
static void write_number(FILE *stream, const char *before, double number) {
    fputs(before, stream);
    if (isfinite(number))
        fprintf(stream, "%.6g", number);
    else
        fputs("null", stream);
}

static void write_column(FILE *stream, const kith_card_column *column) {
    fputs("{\"names\":", stream);
    write_strings(stream, (const char *[]){column->name, column->description}, 2);
    const kith_range *range = column->range;
    if (range) {
        const float marks[] = {range->least, range->tail_low,  range->low,     range->median,
                               range->high,  range->tail_high, range->greatest};
        for (int32_t i = 0; i < KITH_COUNT(marks); i++)
            write_number(stream, i ? "," : ",\"range\":[", marks[i]);
    } else {
        fputs(",\"categories\":", stream);
        write_strings(stream, column->categories, column->category_count);
        for (int32_t i = 0; i < column->category_count; i++)
            write_number(stream, i ? "," : ",\"shares\":[", column->shares[i]);
    }
    fputs("]}", stream);
}

static int32_t reasons_shown(const kith_browser *browser) {
    return (int32_t)kith_min(REASONS_SHOWN, browser->cards_name_reasons ? browser->reason_count - 1
                                                                        : browser->column_count);
}

void kith_open_browser(FILE *stream, const kith_browser *browser) {
    kith_write_page_head(stream, "Patients (confidential)", kith_patients_css);
    fprintf(stream,
            "<body>\n<script id=\"data\" type=\"application/json\">{\"masks\":%d,\"reasons\":%d,"
            "\"allReasons\":%d",
            browser->has_masks, reasons_shown(browser), browser->reason_count);
    write_number(stream, ",\"threshold\":", browser->threshold);
    fputs(",\"classes\":", stream);
    write_strings(stream, browser->classes.items, browser->classes.count);
    fputs(",\"columns\":[", stream);
    for (int32_t c = 0; c < browser->column_count; c++) {
        if (c) fputs(",\n", stream);
        write_column(stream, &browser->columns[c]);
    }
    fputs("],\"cards\":[\n", stream);
}

bool kith_browser_has_room(FILE *stream) {
    return ftell(stream) < DATA_BYTES;
}

static void pack(record *packed, double number) {
    const float value = (float)number;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    for (int shift = 0; shift < 32; shift += 8) packed->bytes[packed->size++] = bits >> shift & 255;
}

/* The columns whose reasons are largest, the largest first. */
static void choose_reasons(const kith_browser *browser, const kith_card *card, int32_t *chosen) {
    double values[KITH_MOST_CARD_COLUMNS];
    for (int32_t c = 0; c < browser->column_count; c++)
        values[c] = card->reasons[browser->columns[c].reason];
    kith_leading(browser->column_count, values, reasons_shown(browser), chosen);
}

/* Each reason is its column, its size, and the part that came through similar patients. Then come
 * the baseline, and those two sums for all the other columns. */
static void pack_reasons(const kith_browser *browser, const kith_card *card, record *packed) {
    int32_t chosen[REASONS_SHOWN] = {0};
    choose_reasons(browser, card, chosen);
    double rest = 0, rest_through = 0;
    for (int32_t r = 0; r < browser->reason_count; r++) {
        rest += card->reasons[r];
        rest_through += card->through ? card->through[r] : 0;
    }
    for (int32_t i = 0; i < reasons_shown(browser); i++) {
        const int32_t r = browser->cards_name_reasons ? i : browser->columns[chosen[i]].reason;
        const double through = card->through ? card->through[r] : 0;
        pack(packed, browser->cards_name_reasons ? i : chosen[i]);
        pack(packed, card->reasons[r]);
        pack(packed, through);
        rest -= card->reasons[r];
        rest_through -= through;
    }
    pack(packed, card->baseline);
    pack(packed, rest);
    pack(packed, rest_through);
}

/* The reasons, the values, and a bit for each value that says if it was imputed. */
static void write_record(FILE *stream, const kith_browser *browser, const kith_card *card) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    record packed = {0};
    pack_reasons(browser, card, &packed);
    for (int32_t c = 0; c < browser->column_count; c++) pack(&packed, card->values[c]);
    for (int32_t c = 0; c < browser->column_count; c++)
        packed.bytes[packed.size + c / 8] |= card->imputed[c] << c % 8;
    packed.size += (int32_t)kith_pieces(browser->column_count, 8);

    char text[RECORD_BYTES / 3 * 4 + 4];
    size_t length = 0;
    for (const uint8_t *at = packed.bytes; at < packed.bytes + packed.size; at += 3) {
        const uint32_t bits = (uint32_t)at[0] << 16 | (uint32_t)at[1] << 8 | at[2];
        for (int shift = 18; shift >= 0; shift -= 6) text[length++] = DIGITS[bits >> shift & 63];
    }
    fwrite(text, 1, length, stream);
}

void kith_add_card(FILE *stream, const kith_browser *browser, const kith_card *card) {
    fputc('[', stream);
    write_strings(stream, (const char *[]){card->id, card->role, card->caution}, 3);
    write_number(stream, ",", card->risk);
    fprintf(stream, ",%d,%d,%d,[", card->predicted, card->label, card->heatmap_column);
    for (int32_t i = 0; i < card->similar_count; i++) {
        fputs(i ? ",[" : "[", stream);
        write_string(stream, card->similar[i].id);
        write_number(stream, ",", card->similar[i].risk);
        fprintf(stream, ",%d]", card->similar[i].label);
    }
    fputs("],\"", stream);
    write_record(stream, browser, card);
    fputs(browser->cards_name_reasons ? "\"," : "\"", stream);
    if (browser->cards_name_reasons)
        write_strings(stream, card->reason_names, reasons_shown(browser));
    fputs("],\n", stream);
}

static void write_header(FILE *stream, const kith_browser *browser, int32_t card_count) {
    kith_markup(stream,
                "<p class=\"confidential\"><b>Confidential.</b> This file holds patients' ids and "
                "values. Do not pass it on: report.html is the one to send.</p>\n"
                "<main>\n<header><h1>%.200s</h1></header>\n",
                browser->title);
    for (int32_t i = 0; i < kith_min(browser->warnings.count, MOST_WARNINGS); i++)
        kith_markup(stream, "<p class=\"warning\"><b>Warning:</b> %s.</p>\n",
                    browser->warnings.items[i]);
    if (card_count < browser->patient_count)
        kith_markup(stream,
                    "<p class=\"warning\" id=\"sample\">This page shows a sample: %d of the %d "
                    "patients. Where not all fit, it has those of the highest risks and a random "
                    "share of the rest. For any other, run <code>kith explain --patients</code>."
                    "</p>\n",
                    card_count, browser->patient_count);
}

void kith_close_browser(FILE *stream, const kith_browser *browser, int32_t card_count) {
    fputs("null]}</script>\n", stream); /* JSON allows no comma after the last card */
    write_header(stream, browser, card_count);
    fputs(kith_patients_html, stream);
    if (browser->heatmap) {
        fputs("<section id=\"population\"><h2>Patients side by side</h2>\n"
              "<figure class=\"wide\">",
              stream);
        kith_write_heatmap(stream, browser->heatmap);
        fputs("<figcaption id=\"pointed\">Point at a column to see whose it is, and click it "
              "to open the card.</figcaption></figure></section>\n",
              stream);
    }
    fprintf(stream, "</main>\n<script>\n%s</script>\n</body>\n</html>\n", kith_patients_js);
}
