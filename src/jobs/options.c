/* The one table of options. */
#include <stddef.h>

#include "base/numbers.h"
#include "hyper/method.h"
#include "jobs/option_entry.h"
#include "models/model.h"

#define OPTION(set_, kind_, field_)                                                                \
    .info.kind = KITH_OPTION_##kind_, .set = KITH_OPTIONS_##set_,                                  \
    .field = offsetof(kith_options, field_)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

/* clang-format off */
static const kith_option_entry TABLE[] = {
    {{"output", 'o', "DIR", NULL, "the folder for the results; made if missing"},
     OPTION(OUTPUT, TEXT, output)},

    {{"label", 0, "COL", NULL, "the diagnosis: a column, or a comparison such as 'cap>=285'. "
                               "An empty cell means not diagnosed"},
     OPTION(READING, TEXT, label)},
    {{"id", 0, "COL", NULL, "the column that names each patient; several tables are joined on it"},
     OPTION(READING, TEXT, id)},
    {{"text", 0, "COL", NULL, "a column of notes or documents, to learn from in place of the other "
                              "columns"},
     OPTION(TEXT, TEXT, text)},
    {{"exclude", 0, "RULE", NULL, "leave out the rows that meet a comparison such as 'age<18'; "
                                  "may be repeated"},
     OPTION(READING, LIST, exclude)},
    {{"group", 0, "COL", NULL, "rows with the same value, such as one patient's visits, are never "
                               "used to test each other"},
     OPTION(READING, TEXT, group)},
    {{"positive", 0, "VALUE", NULL, "the class whose risk is wanted, if the two are not 0/1, "
                                    "no/yes or the like"},
     OPTION(READING, TEXT, positive)},
    {{"drop", 0, "A,B", NULL, "columns to leave out; * matches any text"},
     OPTION(READING, LIST, drop)},
    {{"keep", 0, "A,B", NULL, "columns to keep although they look like an id or a leak"},
     OPTION(READING, LIST, keep)},
    {{"categorical", 0, "A,B", NULL, "columns whose numbers are codes for categories"},
     OPTION(READING, LIST, categorical)},
    {{"split", 0, "COL", NULL, "marks rows as train (learned from), val (choose the settings) or "
                               "test (only scored)"},
     OPTION(COHORT, TEXT, split)},
    {{"allow-separation", 0, NULL, NULL, "go on although every column alone separates the classes, "
                                         "as in a toy problem"},
     OPTION(COHORT, FLAG, allow_separation)},

    {{"prevalence", 0, "P", NULL, "the share of your patients that have the condition, if you "
                                  "know it; the risks then assume it"},
     OPTION(RISK, REAL, prevalence), .low = 0, .high = 1},
    {{"threshold", 0, "P", NULL, "the risk from which a patient is predicted to have the "
                                 "condition; without it, 0.5 or the one that fit was given"},
     OPTION(RISK, REAL, threshold), .low = 0, .high = 1},
    {{"compare", 0, "COL", NULL, "a score that the clinic already uses: its AUC is compared with "
                                 "kith's, and it is never learned from"},
     OPTION(READING, TEXT, compare)},
    {{"shareable", 0, NULL, NULL, "also write shareable.kith, a model that holds no patient's "
                                  "values, and say what AUC that costs"},
     OPTION(LEARNING, FLAG, shareable)},
    {{"by", 0, "A,B", NULL, "report the performance in the subgroups of these columns too"},
     OPTION(RISK, LIST, by)},
    {{"no-report", 0, NULL, NULL, "write no explanations and no report pages"},
     OPTION(RISK, FLAG, no_report)},
    {{"allow-absent", 0, NULL, NULL, "go on although columns that the model leans on are absent"},
     OPTION(PREDICT, FLAG, allow_absent)},
    {{"allow-units", 0, NULL, NULL, "go on although a column seems to be in another unit"},
     OPTION(PREDICT, FLAG, allow_units)},

    {{"patients", 0, "ID,ID", NULL, "explain these patients only"},
     OPTION(EXPLAIN, LIST, patients)},
    {{"method", 0, "NAME", "shapley", "signed log-odds that add up to the risk, or the masks of "
                                      "GNNExplainer, for a neural model"},
     OPTION(EXPLAIN, TEXT, method), CHOICES("shapley", "gnnexplainer")},
    {{"mask-links", 0, NULL, NULL, "let GNNExplainer mask the links too, and write link_masks.csv"},
     OPTION(EXPLAIN, FLAG, mask_links)},
    {{"steps", 0, "N", "100", "how long GNNExplainer learns each patient's masks"},
     OPTION(EXPLAIN, INTEGER, steps), .low = 1, .high = 100000},
    {{"patient-groups", 0, "N", NULL, "how many groups of patients with like reasons to form; "
                                      "without it 3, unless the data clearly show another number"},
     OPTION(RISK, INTEGER, patient_groups), .low = 1, .high = 20},
    {{"column-groups", 0, "N", NULL, "the same for the columns; without it, as a rule 2"},
     OPTION(RISK, INTEGER, column_groups), .low = 1, .high = 20},
    {{"correct-only", 0, NULL, NULL, "group only the patients whose known label is predicted"},
     OPTION(RISK, FLAG, correct_only)},

    {{"missing", 0, "COL=CODE", NULL, "a code that means missing in that column; may be repeated"},
     OPTION(READING, LIST, missing)},
    {{"sheet", 0, "NAME", NULL, "the sheet of a workbook, by name or by number from 1"},
     OPTION(READING, TEXT, sheet)},
    {{"encoding", 0, "NAME", NULL, "the text encoding, if not UTF-8: windows-1252, say"},
     OPTION(READING | KITH_OPTIONS_EDGE_LIST, TEXT, encoding)},
    {{"decimal", 0, "MARK", NULL, "the decimal mark, where the file leaves it in doubt"},
     OPTION(READING, TEXT, decimal), CHOICES(".", ",")},

    {{"graph", 0, "RULE", NULL, "how similar patients are linked: to the nearest few (the "
                                "default), by the kernel of Kim, Wang and Choe 2024, or not at all"},
     OPTION(LEARNING, TEXT, graph), CHOICES("knn", "kernel", "none")},
    {{"neighbors", 0, "K", "20", "how many similar patients each one is linked to"},
     OPTION(LEARNING, INTEGER, neighbors), .low = 1, .high = 1000},
    {{"mu", 0, "X", NULL, "the width of the kernel; without it, the width that gives 1.02 links "
                          "for each patient"},
     OPTION(LEARNING, REAL, mu), .low = 0, .high = 1},
    {{"search", 0, "HOW", NULL, "how similar patients are found, for missing values and the graph; "
                                "without it, approximately above 20,000 rows"},
     OPTION(LEARNING, TEXT, search), CHOICES("exact", "approximate")},
    {{"edges", 0, "FILE", NULL, "your own graph, in place of the similarity graph: two ids on "
                                "each line"},
     OPTION(READING, TEXT, edges)},
    {{"features", 0, "FILE", NULL, "a Matrix Market file with a row for each row of the table, in "
                                   "place of the table's columns"},
     OPTION(READING, TEXT, features)},
    {{"write-graph", 0, NULL, NULL, "also write the graph, as edges.csv"},
     OPTION(LEARNING, FLAG, write_graph)},

    {{"model", 0, "NAME", "auto", "the classifier"},
     OPTION(MODEL, TEXT, model), .names_model = true},
    {{"layers", 0, "N", NULL, "the depth of a neural model"},
     OPTION(MODEL, INTEGER, layers), .low = 1, .high = KITH_MOST_LAYERS},
    {{"models", 0, "A,B", NULL, "the models to compare; without it, the eight of Kim, Wang and "
                                "Choe 2024"},
     OPTION(STUDY, LIST, models), .names_model = true},
    {{"labels-per-class", 0, "N,N", NULL, "how many labels to train on; without it, "
                                          "1,2,5,10,20,50,100, or 10 in a study of depths"},
     OPTION(STUDY, LIST, labels_per_class)},
    {{"layers", 0, "N,N", NULL, "the depths of the neural models, such as 2,4,6,8"},
     OPTION(STUDY, LIST, depths)},
    {{"attack", 0, "R,R", NULL, "add this many random false edges for each true one, such as "
                                "0,0.2,0.5,1, and compare the accuracy"},
     OPTION(STUDY, LIST, attacks)},
    {{"repeats", 0, "N", "50", "how many times to draw the labels and the test rows"},
     OPTION(STUDY, INTEGER, repeats), .low = 1, .high = 10000},
    {{"shard", 0, "I/N", NULL, "do only the I-th of N shares of the work, from 1"},
     OPTION(STUDY, TEXT, shard)},
    {{"merge", 0, "DIR", NULL, "take the finished runs from other folders, such as 'shard-*'; "
                               "may be repeated"},
     OPTION(STUDY, LIST, merge)},
    {{"epochs", 0, "N", NULL, "train a neural model for exactly this many epochs"},
     OPTION(LEARNING, INTEGER, epochs), .low = 1, .high = 1000000},
    {{"preset", 0, "NAME", NULL, "use the hyperparameters of Kim, Wang and Choe 2024"},
     OPTION(LEARNING, TEXT, preset), CHOICES("paper")},
    {{"higher", 0, "A,B", NULL, "columns that you expect to be higher with the disease; the labels "
                                "can overrule you"},
     OPTION(LEARNING, LIST, higher)},
    {{"lower", 0, "A,B", NULL, "columns that you expect to be lower with it"},
     OPTION(LEARNING, LIST, lower)},
    {{"count", 0, "N", "10", "how many patients to suggest"},
     OPTION(SUGGEST, INTEGER, count), .low = 1, .high = 10000},
    {{"folds", 0, "N", NULL, "the folds of the cross-validation that calibrates and tests the "
                             "risks; without it 5, or 3 for a deep model. 1 skips it"},
     OPTION(LEARNING, INTEGER, folds), .low = 1, .high = 100},

    {{"from", 0, "ID,ID", NULL, "rank by nearness to these nodes (personalised PageRank); may be "
                                "repeated"},
     OPTION(RANK, LIST, from)},
    {{"undirected", 0, NULL, NULL, "each edge leads both ways; without it, from its first id to "
                                   "its second"},
     OPTION(RANK, FLAG, undirected)},
    {{"damping", 0, "P", "0.85", "the chance of following an edge instead of starting afresh"},
     OPTION(RANK, REAL, damping), .low = 0, .high = 1},

    {{"method", 0, "NAME", "auto", "how the nodes are embedded"},
     OPTION(EMBEDDING, TEXT, embed_method), .names_method = true},
    {{"dim", 0, "N", NULL, "how many numbers each node gets; without it, as a rule 128"},
     OPTION(EMBEDDING, INTEGER, dimensions), .low = 1, .high = 1024},
    {{"directed", 0, NULL, NULL, "each edge leads from its first id to its second; without it, "
                                 "both ways"},
     OPTION(EMBED, FLAG, directed)},
    {{"labels", 0, "FILE", NULL, "test how well the vectors predict these labels: a node and its "
                                 "label on each line. They do not change the vectors"},
     OPTION(EMBED, TEXT, node_labels)},
    {{"train-share", 0, "P", "0.5", "the share of the labelled nodes that this test learns from"},
     OPTION(EMBED, REAL, labelled_share), .low = 0, .high = 1},
    {{"repeats", 0, "N", "10", "how many random splits this test averages"},
     OPTION(EMBED, INTEGER, repeats), .low = 1, .high = 1000},
    {{"walks", 0, "N", NULL, "how many random walks start at each node"},
     OPTION(EMBEDDING, INTEGER, walks), .low = 1, .high = 10000},
    {{"length", 0, "N", NULL, "how many nodes a walk has"},
     OPTION(EMBEDDING, INTEGER, length), .low = 2, .high = 10000},
    {{"window", 0, "N", NULL, "up to how many steps apart two nodes count as near"},
     OPTION(EMBEDDING, INTEGER, window), .low = 1, .high = 100},
    {{"negatives", 0, "N", NULL, "how many random nodes each pair is set against; 0 means a "
                                 "hierarchical softmax"},
     OPTION(EMBEDDING, INTEGER, negatives), .low = 0, .high = 100,
     .zero = KITH_HIERARCHICAL_SOFTMAX},
    {{"p", 0, "X", NULL, "node2vec's return parameter: above 1, walks seldom step back"},
     OPTION(EMBEDDING, REAL, p), .low = 1e-6, .high = 1e6},
    {{"q", 0, "X", NULL, "node2vec's in-out parameter: above 1, walks stay near their start"},
     OPTION(EMBEDDING, REAL, q), .low = 1e-6, .high = 1e6},
    {{"samples", 0, "N", NULL, "how often LINE draws an edge each way; without it, 200"},
     OPTION(EMBEDDING, INTEGER, samples_of_a_link), .low = 1, .high = 1000000},
    {{"order-weights", 0, "W,W", NULL, "AROPE's weights for paths of 1, 2, ... edges; without "
                                       "it, 1,0.1,0.01"},
     OPTION(EMBEDDING, TEXT, order_weights)},
    {{"katz", 0, "B", NULL, "AROPE on paths of any length, each further edge weighing B times "
                            "as much"},
     OPTION(EMBEDDING, REAL, katz), .low = 0, .high = 1e30},

    {{"top", 0, "N", "100", "how many new links to list; 0 only tests the method"},
     OPTION(LINKS, INTEGER, top), .low = 0, .high = 1000000},
    {{"from", 0, "ID,ID", NULL, "list the best new links of these nodes only; may be repeated"},
     OPTION(LINKS, LIST, from)},
    {{"to", 0, "ID,ID", NULL, "the same, but an id that is on both sides means the second "
                              "column's"},
     OPTION(LINKS, LIST, to)},
    {{"pairs", 0, "FILE", NULL, "score these pairs, in their order, in place of listing the best"},
     OPTION(LINKS, TEXT, pairs)},
    {{"directed", 0, NULL, NULL, "refused, as links have no direction here; see --sides"},
     OPTION(LINKS, FLAG, directed)},
    {{"sides", 0, "N", NULL, "2: the columns hold different kinds, such as drugs and diseases, even "
                             "where ids are alike. 1: any two nodes may link. Without it, the "
                             "links decide"},
     OPTION(LINKS, TEXT, sides), CHOICES("1", "2")},
    {{"repeats", 0, "N", NULL, "how many times to hide links and test; without it 1, or 5 for a "
                               "small graph"},
     OPTION(LINKS, INTEGER, repeats), .low = 1, .high = 100},
    {{"no-report", 0, NULL, NULL, "write no report page"},
     OPTION(LINKS | KITH_OPTIONS_EMBED, FLAG, no_report)},

    {{"hyper", 0, NULL, NULL, "each line is a tuple of three to six ids, such as patient, drug "
                              "and reaction"},
     OPTION(EMBEDDING, FLAG, hyper)},
    {{"columns", 0, "A,B,C", NULL, "with --hyper: the tuples' columns, by name or number, if the "
                                   "file has others"},
     OPTION(EMBEDDING, LIST, tuple_columns)},
    {{"epochs", 0, "N", NULL, "with --hyper: train dhne or tensor for exactly this many passes"},
     OPTION(EMBEDDING, INTEGER, epochs), .low = 1, .high = 10000},
    {{"complete", 0, "A,B,?", NULL, "with --hyper: list the best ids for the place of the ?; may "
                                    "be repeated"},
     OPTION(LINKS, LIST, complete)},
    {{"test", 0, "FILE", NULL, "with --hyper: test on these tuples, in place of hidden ones"},
     OPTION(LINKS, TEXT, test)},
    {{"scoring", 0, "RULE", NULL, "with --hyper: score a tuple by the mean (the default) or the "
                                  "least cosine of its pairs"},
     OPTION(LINKS, TEXT, scoring), CHOICES("mean", "min")},
    {{"sparsity", 0, NULL, NULL, "with --hyper: also learn from 10% to 90% of the tuples, and "
                                 "write sparsity.csv"},
     OPTION(LINKS, FLAG, sparsity)},

    {{"rows", 0, "N", NULL, "how many patients or nodes to make up; without it, 2000 patients"},
     OPTION(SYNTH, INTEGER, rows), .low = 10, .high = 10000000},
    {{"labels", 0, "N", "120", "how many of a cohort's patients have a diagnosis"},
     OPTION(SYNTH, INTEGER, labels), .low = 0, .high = 10000000},
    {{"blocks", 0, "N", NULL, "the number of a graph's blocks, which are its classes"},
     OPTION(SYNTH, INTEGER, blocks), .low = 2, .high = 1000},
    {{"within", 0, "P", NULL, "the chance of a link between two nodes of one block"},
     OPTION(SYNTH, TEXT, within)},
    {{"between", 0, "P", NULL, "the same for two nodes of different blocks"},
     OPTION(SYNTH, TEXT, between)},
    {{"columns", 0, "N", NULL, "how many columns describe each node"},
     OPTION(SYNTH, INTEGER, columns), .low = 1, .high = 10000},
    {{"signal", 0, "X", NULL, "how far the blocks differ in those columns: 0 not at all, 1 clearly"},
     OPTION(SYNTH, TEXT, signal)},
    {{"labels-per-class", 0, "N", NULL, "the train rows of each block; without it, 20"},
     OPTION(SYNTH, INTEGER, block_labels), .low = 1, .high = 10000000},

    {{"seed", 0, "N", "0", "the same seed gives the same results"},
     OPTION(COMMON, INTEGER, seed), .low = 0, .high = INT32_MAX},
    {{"threads", 0, "N", NULL, "how many threads to use; without it, one for each core"},
     OPTION(COMMON, INTEGER, threads), .low = 1, .high = 1024},
    {{"quiet", 'q', NULL, NULL, "print errors only"},
     OPTION(COMMON, FLAG, quiet)},
};
/* clang-format on */

const kith_option_info *kith_option_at(unsigned sets, int index) {
    for (int32_t i = 0; i < KITH_COUNT(TABLE); i++)
        if ((TABLE[i].set & sets) && index-- == 0) return &TABLE[i].info;
    return NULL;
}

const char *kith_option_choice_at(const kith_option_info *option, int index, const char **help) {
    const kith_option_entry *entry = kith_entry_of(option);
    const char *unwanted;
    if (!help) help = &unwanted;
    *help = NULL;
    for (int i = 0; entry->choices && entry->choices[i]; i++)
        if (i == index) return entry->choices[i];
    for (int i = 0; entry->names_model && kith_models[i]; i++) {
        if (i != index) continue;
        *help = kith_models[i]->summary;
        return kith_models[i]->name;
    }
    for (int i = 0; entry->names_method && kith_embed_methods[i]; i++) {
        if (index-- != 0) continue;
        *help = kith_embed_methods[i]->summary;
        return kith_embed_methods[i]->name;
    }
    for (int i = 0; entry->names_method && kith_hyper_methods[i]; i++) {
        if (kith_find_embed_method(kith_hyper_methods[i]->name) || index-- != 0) continue;
        *help = kith_hyper_methods[i]->summary;
        return kith_hyper_methods[i]->name;
    }
    return NULL;
}
