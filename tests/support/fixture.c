#include "support/fixture.h"

#include "graph/build.h"
#include "support/check.h"
#include "support/matrices.h"

json_t *fixture_field(const fixture *f, const char *name) {
    return json_object_get(f->json, name);
}

double fixture_cell(const json_t *rows, int32_t row, int32_t column) {
    return json_number_value(json_array_get(json_array_get(rows, row), column));
}

static kith_matrix read_matrix(kith_store *store, const char *name, const json_t *rows) {
    const kith_matrix matrix =
        kith_store_add_matrix(store, name, (int32_t)json_array_size(rows),
                              (int32_t)json_array_size(json_array_get(rows, 0)));
    for (int32_t r = 0; r < matrix.rows; r++)
        for (int32_t c = 0; c < matrix.columns; c++)
            kith_row(&matrix, r)[c] = (float)fixture_cell(rows, r, c);
    return matrix;
}

static const int32_t *read_list(fixture *f, const json_t *list, int32_t column) {
    int32_t *items = KITH_NEW(&f->arena, int32_t, json_array_size(list));
    for (int32_t i = 0; i < (int32_t)json_array_size(list); i++)
        items[i] = (int32_t)(column < 0 ? json_number_value(json_array_get(list, i))
                                        : fixture_cell(list, i, column));
    return items;
}

static int32_t read_integer(const fixture *f, const char *name) {
    return (int32_t)json_integer_value(fixture_field(f, name));
}

/* Gives the fixture sparse features, and the network that is published for them. */
static void make_sparse(fixture *f, const kith_recipe *recipe) {
    f->sparse = sparse_of(&f->arena, &f->features);
    f->population.sparse = &f->sparse;
    f->features = kith_new_matrix(&f->arena, f->features.rows, 0);
    if (recipe->record) f->network.record = recipe->record;
    if (f->network.hidden) return; /* it has a shape of its own */
    f->network.layers = recipe->layers;
    f->network.heads = recipe->heads;
    f->network.hidden = recipe->hidden;
}

void load_fixture(fixture *f, const char *path) {
    *f = (fixture){.path = path, .json = json_load_file(path, 0, NULL)};
    const kith_model *model = kith_find_model(json_string_value(fixture_field(f, "model")));
    assert_non_null(model);
    const char *name;
    json_t *rows;
    json_object_foreach(fixture_field(f, "parameters"), name, rows)
        read_matrix(&f->parameters, name, rows);
    json_object_foreach(fixture_field(f, "states"), name, rows)
        read_matrix(&f->parameters, name, rows);
    f->features = read_matrix(&f->parameters, "features", fixture_field(f, "features"));

    const json_t *edges = fixture_field(f, "edges");
    const kith_pairs pairs = {(int64_t)json_array_size(edges), read_list(f, edges, 0),
                              read_list(f, edges, 1)};
    kith_error error;
    assert_ok(kith_graph_from_pairs(f->features.rows, &pairs, &f->arena, &f->graph, &error), error);
    f->population = (kith_population){&f->features, model->uses_graph ? &f->graph : NULL};
    f->train = (kith_examples){(int32_t)json_array_size(fixture_field(f, "train")),
                               read_list(f, fixture_field(f, "train"), -1),
                               read_list(f, fixture_field(f, "labels"), -1)};
    f->network = (kith_network){.record = ((const kith_architecture *)model->details)->record,
                                .classes = read_integer(f, "classes"),
                                .layers = read_integer(f, "layers"),
                                .heads = read_integer(f, "heads"),
                                .hidden = read_integer(f, "hidden"),
                                .labelled = f->train.rows,
                                .labelled_count = f->train.count};
    if (fixture_field(f, "sparse"))
        make_sparse(f, ((const kith_architecture *)model->details)->published);
}

void free_fixture(fixture *f) {
    json_decref(f->json);
    kith_store_free(&f->parameters);
    kith_arena_free(&f->arena);
}
