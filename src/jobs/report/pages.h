/* The last stage of a command: its pages, and their figures as SVG files. */
#ifndef KITH_JOBS_REPORT_PAGES_H
#define KITH_JOBS_REPORT_PAGES_H

#include "jobs/predict/results.h"
#include "report/figures.h"

#define KITH_REPORT_FILE "report.html"
#define KITH_PATIENTS_FILE "patients.html"

/* Fails before the long work if a page could not take its place. */
kith_status kith_check_page_files(kith_run *run);

/* For fit, predict and explain, once the rows are explained. */
kith_status kith_write_pages(kith_run *run, const kith_results *results);

/* One model at one count of labels. */
typedef struct {
    const char *model;
    int32_t labels_per_class; /* 0: all the train rows */
    int32_t layers;           /* 0 unless the study chose them */
    double score;             /* the AUC, or under attack the accuracy */
} kith_study_mark;

typedef struct {
    int32_t repeats, test_rows, val_rows;
    kith_study_mark best_with_fewest, best_with_most;
    bool attacked; /* false edges were added, and the marks are those of the heaviest attack */
    double heaviest_attack;
    int32_t rival_count;
    const char **rivals; /* with the most labels, these cannot be told from the best */
    int32_t table_count, chart_count;
    kith_figure_table *tables;
    kith_chart charts[2];
} kith_study_findings;

kith_status kith_write_study_page(kith_run *run, const kith_cohort *cohort,
                                  const kith_study_findings *findings);

#endif
