/* The patient browser: one page, whose script draws a card for each patient. */
#ifndef KITH_REPORT_BROWSER_H
#define KITH_REPORT_BROWSER_H

#include "cohort/ranges.h"
#include "io/text.h"
#include "report/heatmap.h"

enum { KITH_SIMILAR_SHOWN = 5, KITH_MOST_CARD_COLUMNS = 1000 };

typedef struct {
    const char *name, *description; /* the second may be NULL */
    int32_t reason;                 /* its place among a card's reasons */
    const kith_range *range;        /* of a column of numbers */
    int32_t category_count;
    const char *const *categories;
    const float *shares; /* of each category in the cohort */
} kith_card_column;

typedef struct {
    const char *title;
    kith_strings warnings, classes;
    int32_t patient_count;   /* with a card or without */
    double threshold;        /* NaN if no class is the positive one */
    bool has_masks;          /* the reasons are GNNExplainer's, and not log-odds */
    bool cards_name_reasons; /* there are no columns, and a card's last reason is all the others */
    int32_t reason_count;
    int32_t column_count; /* those that the cards show */
    const kith_card_column *columns;
    const kith_heatmap *heatmap; /* or NULL */
} kith_browser;

typedef struct {
    const char *id; /* NULL for one of a stored model's cohort */
    double risk;    /* of the class that the card is about */
    int32_t label;  /* -1 if it is not known */
} kith_similar_patient;

typedef struct {
    const char *id, *role, *caution; /* the last may be NULL */
    double risk, baseline;
    int32_t predicted, label;
    int32_t heatmap_column;          /* or -1 */
    const float *values;             /* for each column shown: a number, or a category's place */
    const bool *imputed;             /* the same */
    const float *reasons, *through;  /* reason_count each; the second may be NULL */
    const char *const *reason_names; /* if the cards name them; NULL for one that is not there */
    int32_t similar_count;
    kith_similar_patient similar[KITH_SIMILAR_SHOWN];
} kith_card;

/* Open it, add cards while there is room, and close it. `stream` is a file at its start. */
void kith_open_browser(FILE *stream, const kith_browser *browser);
bool kith_browser_has_room(FILE *stream);
void kith_add_card(FILE *stream, const kith_browser *browser, const kith_card *card);
void kith_close_browser(FILE *stream, const kith_browser *browser, int32_t card_count);

/* The most bytes that a column takes, so that the columns can be kept from crowding the cards out.
 */
int64_t kith_card_column_bytes(const kith_card_column *column);

#endif
