/* bench/reference/mask_fixture.py writes the fixture. */
#include <string.h>

#include "eval/metrics.h"
#include "explain/gnnexplainer.h"
#include "graph/build.h"
#include "support/check.h"
#include "support/fixture.h"
#include "support/matrices.h"

static void load_gcn(fixture *f) {
    load_fixture(f, KITH_SOURCE_DIR "/tests/fixtures/masks.json");
    const int32_t shape[] = {f->network.hidden, f->network.heads, f->network.layers};
    memcpy(kith_store_add(&f->parameters, "network.shape", KITH_INT32, 3), shape, sizeof shape);
}

/* Of up to three patients, for their top classes. */
static kith_masks learn(fixture *f, kith_query query) {
    const kith_model *model = kith_find_model("gcn");
    const kith_model_data data = {&f->features, &f->graph};
    const int32_t class_count = f->network.classes;
    float *logits = KITH_NEW(&f->arena, float, 3 * (int64_t)class_count);
    int32_t classes[3];
    kith_error error;
    assert_ok(model->score(model, &data, &f->parameters, class_count, &query, logits, NULL, &error),
              error);
    for (int64_t i = 0; i < query.count; i++)
        classes[i] = kith_top_class(class_count, logits + i * class_count);
    const kith_masking masking = {100, true, json_integer_value(fixture_field(f, "seed")), classes};
    kith_masks masks;
    assert_ok(kith_learn_masks(model, &data, &f->parameters, class_count, &query, &masking,
                               &f->arena, &masks, NULL, &error),
              error);
    return masks;
}

static double expected_link_mask(const json_t *links, kith_link_mask link) {
    for (int32_t i = 0; i < (int32_t)json_array_size(links); i++)
        if (fixture_cell(links, i, 0) == link.source && fixture_cell(links, i, 1) == link.reader)
            return fixture_cell(links, i, 2);
    return -1;
}

static void masks_match_pytorch_geometric(void **state) {
    (void)state;
    fixture f;
    load_gcn(&f);
    int32_t patients[3];
    for (int32_t i = 0; i < 3; i++)
        patients[i] = (int32_t)json_integer_value(json_array_get(fixture_field(&f, "patients"), i));
    const kith_masks masks = learn(&f, (kith_query){3, patients});
    assert_int_equal(masks.narrowed, 0);
    for (int32_t i = 0; i < 3; i++) {
        for (int32_t c = 0; c < f.features.columns; c++)
            assert_near(kith_row(&masks.features, i)[c],
                        fixture_cell(fixture_field(&f, "feature_masks"), i, c), 1e-4);
        const json_t *links = json_array_get(fixture_field(&f, "link_masks"), i);
        assert_int_equal(masks.link_counts[i], json_array_size(links));
        for (int32_t l = 0; l < masks.link_counts[i]; l++) {
            assert_near(masks.links[i][l].mask, expected_link_mask(links, masks.links[i][l]), 1e-4);
            assert_true(l == 0 || masks.links[i][l].mask <= masks.links[i][l - 1].mask);
        }
    }
    free_fixture(&f);
}

/* Rows 1 and up hang on one hub, so each is two links from all the others. The last is isolated. */
static void a_large_field_is_narrowed_to_the_patient(void **state) {
    (void)state;
    enum { ROWS = 2100 };
    fixture f;
    load_gcn(&f);
    f.features = normal_matrix(&f.arena, &(kith_random){.key = 1}, ROWS, f.features.columns);
    int32_t hub[ROWS] = {0}, rows[ROWS];
    for (int32_t r = 0; r < ROWS; r++) rows[r] = r;
    kith_error error;
    assert_ok(
        kith_graph_from_pairs(ROWS, &(kith_pairs){ROWS - 1, hub, rows}, &f.arena, &f.graph, &error),
        error);
    const kith_masks three = learn(&f, (kith_query){3, rows + ROWS - 3});
    const kith_masks one = learn(&f, (kith_query){1, rows + ROWS - 2});
    assert_int_equal(three.narrowed, 2);
    for (int32_t c = 0; c < f.features.columns; c++) {
        assert_near(kith_row(&three.features, 1)[c], one.features.values[c], 1e-6);
        assert_near(one.features.values[c], 0.5, 0.3);
    }
    assert_int_equal(one.link_counts[0], 1);
    assert_int_equal(one.links[0][0].reader, ROWS - 2);
    assert_int_equal(one.links[0][0].source, 0);
    assert_int_equal(three.link_counts[2], 0);
    free_fixture(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_match_pytorch_geometric),
        cmocka_unit_test(a_large_field_is_narrowed_to_the_patient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
