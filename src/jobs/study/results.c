#include "jobs/study/results.h"

#include <math.h>

#include "io/csv_writer.h"
#include "jobs/report/pages.h"
#include "jobs/study/views.h"

enum { RESULTS, COMPARISON, MARKDOWN, LATEX, LABEL_CURVE, DEPTH_CURVE, ATTACK_CURVE };
static const char *const FILES[] = {"results.csv",     "comparison.csv",  "table.md",
                                    "table.tex",       "label_curve.svg", "depth_curve.svg",
                                    "attack_curve.svg"};
enum { DIGITS = 7 };

kith_status kith_check_study_files(kith_run *run) {
    for (int32_t i = 0; i < KITH_COUNT(FILES); i++)
        KITH_TRY(kith_folder_check(run->folder, FILES[i], run->error));
    if (run->options->no_report) return KITH_OK;
    return kith_folder_check(run->folder, KITH_REPORT_FILE, run->error);
}

static kith_status add_file(kith_run *run, int file, FILE **stream) {
    return kith_folder_add(run->folder, FILES[file], KITH_SHAREABLE, stream, run->error);
}

static kith_status add_table(kith_run *run, int file, kith_csv_writer *csv) {
    return kith_folder_add_table(run->folder, FILES[file], KITH_SHAREABLE, csv, run->error);
}

static void write_unless_zero(kith_csv_writer *csv, int32_t count) {
    if (count)
        kith_write_integer(csv, count);
    else
        kith_write_number(csv, NAN, DIGITS);
}

static void write_place(kith_csv_writer *csv, const kith_model *model, int32_t per_class,
                        const kith_outcome *outcome) {
    kith_write_text(csv, model->name);
    write_unless_zero(csv, per_class);
    kith_write_integer(csv, outcome->labels_used);
    write_unless_zero(csv, outcome->layers);
}

static void write_results(kith_csv_writer *csv, const kith_study_grid *grid) {
    kith_write_words(
        csv, "model,labels_per_class,labels_used,layers,attack,repeat,metric,value,seconds");
    kith_end_row(csv);
    for (int64_t number = 0; number < kith_cell_count(grid); number++) {
        const kith_study_cell cell = kith_cell_at(grid, number);
        const kith_outcome *outcome = &grid->outcomes[number];
        for (int metric = 0; metric < 2 && kith_in_shard(grid, cell); metric++) {
            write_place(csv, grid->arms[cell.arm].model, grid->sizes.items[cell.size], outcome);
            kith_write_number(csv, kith_attack_ratio(grid, cell.attack), DIGITS);
            kith_write_integer(csv, cell.repeat + 1);
            kith_write_text(csv, metric ? "accuracy" : "auc");
            kith_write_number(csv, metric ? outcome->accuracy : outcome->auc, DIGITS);
            kith_write_number(csv, outcome->seconds, 4);
            kith_end_row(csv);
        }
    }
}

/* Compares the models at one level and size. `scores` is scratch for models x repeats. */
static void compare(const kith_study_grid *grid, int32_t level, int32_t size, double *scores,
                    kith_standing *models) {
    const int32_t repeats = grid->repeats, attack = grid->attacked ? level : 0;
    int32_t best = 0;
    for (int32_t m = 0; m < grid->model_count; m++) {
        const int32_t arm = kith_find_arm(grid, grid->models[m], kith_depth_at(grid, level));
        const kith_outcome *runs = kith_outcome_of(grid, (kith_study_cell){arm, size, 0, attack});
        for (int32_t r = 0; r < repeats; r++)
            scores[m * repeats + r] = grid->attacked ? runs[r].accuracy : runs[r].auc;
        models[m].first = runs;
        models[m].score = kith_estimate_mean(repeats, scores + m * repeats, NULL);
        if (models[m].score.mean > models[best].score.mean) best = m;
    }
    for (int32_t m = 0; m < grid->model_count; m++) {
        models[m].best = best;
        models[m].gap = kith_estimate_mean(repeats, scores + m * repeats, scores + best * repeats);
    }
}

static void write_standing(kith_run *run, kith_csv_writer *csv, const kith_study_grid *grid,
                           const kith_model *model, int32_t per_class, int32_t level,
                           const kith_standing *standing) {
    const int32_t layers = standing->first->layers;
    const kith_estimate *gap = &standing->gap;
    write_place(csv, model, per_class, standing->first);
    if (grid->attacked) kith_write_number(csv, kith_attack_ratio(grid, level), DIGITS);
    kith_write_integer(csv, grid->repeats);
    kith_write_number(csv, standing->score.mean, DIGITS);
    kith_write_number(csv, standing->score.standard_error, DIGITS);
    kith_write_text(csv, grid->models[standing->best]->name);
    kith_write_number(csv, gap->mean, DIGITS);
    kith_write_number(csv, gap->mean - gap->margin, DIGITS);
    kith_write_number(csv, gap->mean + gap->margin, DIGITS);
    kith_end_row(csv);

    json_t *entry = kith_push(run, kith_summary_list(run, "metrics"), json_object());
    kith_put(run, entry, "model", json_string(model->name));
    kith_put(run, entry, "labels_per_class", per_class ? json_integer(per_class) : json_null());
    kith_put(run, entry, "labels_used", json_integer(standing->first->labels_used));
    kith_put(run, entry, "layers", layers ? json_integer(layers) : json_null());
    if (grid->attacked) kith_put(run, entry, "attack", json_real(kith_attack_ratio(grid, level)));
    kith_put(run, entry, grid->attacked ? "accuracy" : "auc",
             kith_json_number(standing->score.mean));
    kith_put(run, entry, "standard_error", kith_json_number(standing->score.standard_error));
}

/* A model without layers stands once, against the others at the first depth. */
static void write_comparison(kith_run *run, kith_csv_writer *csv, const kith_study_grid *grid,
                             kith_standing *standings) {
    kith_write_words(csv,
                     "model,labels_per_class,labels_used,layers,%s,standard_error,best_model,"
                     "difference,difference_low,difference_high",
                     grid->attacked ? "attack,repeats,accuracy" : "repeats,auc");
    kith_end_row(csv);
    for (int32_t m = 0; m < grid->model_count; m++)
        for (int32_t d = 0;
             d < (grid->attacked || grid->models[m]->has_layers ? kith_levels(grid)->count : 1);
             d++)
            for (int32_t s = 0; s < grid->sizes.count; s++)
                write_standing(run, csv, grid, grid->models[m], grid->sizes.items[s], d,
                               kith_standing_at(grid, standings, d, s, m));
}

static kith_status write_tables(kith_run *run, const kith_study_findings *findings) {
    FILE *stream = NULL;
    for (int file = MARKDOWN; file <= LATEX; file++) {
        KITH_TRY(add_file(run, file, &stream));
        for (int32_t t = 0; t < findings->table_count; t++) {
            if (t > 0) fputc('\n', stream);
            (file == LATEX ? kith_write_latex_table
                           : kith_write_markdown_table)(stream, &findings->tables[t]);
        }
    }
    for (int32_t t = 0; t < findings->table_count; t++) {
        fputc('\n', run->text);
        kith_write_plain_table(run->text, &findings->tables[t]);
    }
    return KITH_OK;
}

static kith_status write_curves(kith_run *run, const kith_study_findings *findings) {
    for (int32_t i = 0; i < findings->chart_count; i++) {
        FILE *stream = NULL;
        KITH_TRY(add_file(run,
                          findings->attacked ? ATTACK_CURVE
                          : i == 0           ? LABEL_CURVE
                                             : DEPTH_CURVE,
                          &stream));
        kith_write_chart(stream, &findings->charts[i]);
    }
    return KITH_OK;
}

kith_status kith_write_study(kith_run *run, const kith_cohort *cohort,
                             const kith_study_grid *grid) {
    kith_csv_writer csv;
    KITH_TRY(add_table(run, RESULTS, &csv));
    write_results(&csv, grid);
    if (grid->shard_count > 1) {
        fprintf(run->text,
                "\nShard %d of %d is done. When all are, run the same command without --shard for "
                "the table,\nand name any shards in other folders with --merge.\n",
                grid->shard + 1, grid->shard_count);
        return KITH_OK;
    }
    const int64_t count = (int64_t)kith_levels(grid)->count * grid->sizes.count * grid->model_count;
    kith_standing *standings = KITH_NEW(&run->arena, kith_standing, count);
    double *scores = KITH_NEW(&run->arena, double, (int64_t)grid->model_count * grid->repeats);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t d = 0; d < kith_levels(grid)->count; d++)
        for (int32_t s = 0; s < grid->sizes.count; s++)
            compare(grid, d, s, scores, kith_standing_at(grid, standings, d, s, 0));

    KITH_TRY(add_table(run, COMPARISON, &csv));
    write_comparison(run, &csv, grid, standings);
    const kith_study_findings findings = kith_sum_up_study(grid, standings, &run->arena);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(write_tables(run, &findings));
    KITH_TRY(write_curves(run, &findings));
    return run->options->no_report ? KITH_OK : kith_write_study_page(run, cohort, &findings);
}
