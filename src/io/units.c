#include "io/units.h"

#include "base/error.h"

/* With more different amounts than this, a word among them is a slip and no category. */
enum { FEW_AMOUNTS = 10 };

/* Those with a slash, such as mg/dL, need no entry. Single letters that also mark stages and
 * types, as in 1a and 2d, have none. */
static const char UNITS[] =
    "kg|kgs|g|mg|mcg|ug|µg|μg|ng|pg|lb|lbs|oz|m|cm|mm|in|inches|m2|m²|cm2|cm²|l|dl|ml|fl|mmhg|"
    "mm hg|kpa|bpm|iu|mmol|kcal|°|°c|°f|y|yr|yrs|year|years|month|months|wk|wks|week|weeks|day|"
    "days|h|hr|hrs|hour|hours|min|minutes|sec|ms|$|€|£";

typedef struct {
    char amount[40], unit[24];
} quantity;

/* False unless the text starts with a number or a laboratory's limit. */
static bool split(const char *text, quantity *parts) {
    const char *number = text + strspn(text, "<>= "), *unit = number + strspn(number, "+-");
    unit += strspn(unit, "0123456789.,' ");
    const size_t length = (size_t)(unit - text);
    const size_t digits = kith_trim(&number, (size_t)(unit - number));
    const size_t letters = kith_trim(&unit, strlen(unit));
    if (length >= sizeof parts->amount || letters >= sizeof parts->unit ||
        kith_scan_number(number, digits).form == KITH_NOT_A_NUMBER)
        return false;
    *parts = (quantity){"", ""};
    memcpy(parts->amount, text, length);
    memcpy(parts->unit, unit, letters);
    return true;
}

static bool is_unit(const char *text) {
    const char *slash = strchr(text, '/');
    if (!slash) return kith_is_one_of(text, UNITS);
    return slash[1] && !strchr("+-", text[0]) && (slash > text || !kith_is_digit(slash[1]));
}

bool kith_has_unit(const char *text) {
    quantity parts;
    return split(text, &parts) && is_unit(parts.unit);
}

bool kith_is_marked_number(const char *text) {
    quantity parts;
    text += strspn(text, "(~$");
    return split(text, &parts) &&
           (is_unit(parts.unit) || (strlen(parts.unit) <= 2 && !strpbrk(parts.unit, "0123456789")));
}

bool kith_same_unit(const char *a, const char *b) {
    const char *longer = strlen(a) > strlen(b) ? a : b;
    const bool plural = strlen(longer) > 2 && longer[strlen(longer) - 1] == 's';
    return kith_edit_distance(a, b) <= (plural && strlen(a) != strlen(b));
}

/* Sets `first` to a quantity with the unit that all have. A word that no cell holds any more, after
 * --missing, does not count. */
static bool share_a_unit(const kith_column *column, int32_t rows, quantity *first) {
    int32_t amounts = 0, others = 0, newest = -1;
    for (int32_t row = 0; row < rows; row++) {
        const kith_meaning cell = kith_cell(column, row);
        if (!isnan(cell.number) || cell.kind == KITH_CELL_UNCLEAR) return false;
        if (cell.kind != KITH_CELL_TEXT) continue;
        const int32_t word = kith_cell_word(column, row);
        quantity parts;
        if (!split(kith_dictionary_text(&column->words, word), &parts) || !is_unit(parts.unit)) {
            if (++others > amounts + FEW_AMOUNTS) return false;
            continue;
        }
        if (amounts == 0) *first = parts;
        if (!kith_same_unit(first->unit, parts.unit)) return false;
        amounts += word > newest; /* words are numbered as they first occur */
        if (word > newest) newest = word;
    }
    return amounts > (others ? FEW_AMOUNTS : 0);
}

kith_status kith_read_units(kith_table *table, int32_t c, kith_error *error) {
    kith_column *column = &table->columns[c];
    quantity first, parts;
    if (column->survey && column->survey->units_differ) return KITH_OK;
    if (column->verbatim || !share_a_unit(column, table->rows, &first)) return KITH_OK;
    for (int32_t word = 0; word < column->words.count; word++) {
        kith_meaning *meaning = &column->meanings[word];
        if (meaning->kind == KITH_CELL_TEXT &&
            split(kith_dictionary_text(&column->words, word), &parts) && is_unit(parts.unit) &&
            !kith_interpret(parts.amount, column->decimal_mark, meaning))
            return kith_out_of_memory(error);
    }
    column->unit = kith_arena_format(&table->arena, "%s", first.unit);
    KITH_NOTE(table, "'%s' is read as numbers, in %s", kith_show(column->name).text,
              kith_show(first.unit).text);
    return KITH_OK;
}
