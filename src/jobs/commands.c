#include "jobs/commands.h"

#include "base/numbers.h"

/* Whatever learns from a table takes all of fit's options, so that one list of them serves each
 * command. idle_options.c tells the user of those that change nothing. */
enum {
    TABLE = KITH_OPTIONS_READING | KITH_OPTIONS_TEXT,
    RISKS = TABLE | KITH_OPTIONS_OUTPUT | KITH_OPTIONS_RISK,
    FIT = RISKS | KITH_OPTIONS_COHORT | KITH_OPTIONS_LEARNING | KITH_OPTIONS_MODEL,
    PREDICT = RISKS | KITH_OPTIONS_PREDICT
};

static const kith_command COMMANDS[] = {
    {{"fit", "learn from the diagnosed patients, and give every patient a risk",
      "TABLE... --label COL -o DIR", "cohort.csv --label fatty_liver --id id -o out"},
     FIT,
     .fewest_inputs = 1,
     .needs_label = true,
     .run = kith_run_fit},
    {{"predict", "give new patients a risk, from the model that fit saved", "MODEL TABLE... -o DIR",
      "out/model.kith new.csv --id id -o new"},
     PREDICT,
     .fewest_inputs = 2,
     .run = kith_run_predict},
    {{"explain", "give the reasons for patients' risks, and group patients by them",
      "MODEL TABLE... [--patients ID,ID] -o DIR",
      "out/model.kith cohort.csv --id id --patients 17,204 -o why"},
     PREDICT | KITH_OPTIONS_EXPLAIN,
     .fewest_inputs = 2,
     .run = kith_run_explain},
    {{"check", "show how each column is read, and whether it is kept", "TABLE...",
      "cohort.xlsx --label fatty_liver --id id"},
     TABLE | KITH_OPTIONS_COHORT,
     .fewest_inputs = 1,
     .run = kith_run_check},
    {{"suggest", "choose whom to examine next, even before the first diagnosis",
      "TABLE... [--label COL] [--count N] -o DIR",
      "cohort.csv --label fatty_liver --id id --count 10 -o next"},
     FIT | KITH_OPTIONS_SUGGEST,
     .fewest_inputs = 1,
     .run = kith_run_suggest},
    {{"advise", "find whether the signal lies in the features or the links, and say what to use",
      "TABLE... --label COL [--edges FILE] -o DIR",
      "nodes.csv --label label --id id --edges edges.tsv -o advice"},
     FIT & ~KITH_OPTIONS_TEXT,
     .fewest_inputs = 1,
     .needs_label = true,
     .run = kith_run_advise},
    {{"study", "compare models, and see how many labels they need",
      "TABLE... --label COL [--models A,B] -o DIR",
      "cohort.csv --label fatty_liver --id id --models lr,gcn --repeats 10 -o study"},
     (FIT & ~KITH_OPTIONS_MODEL) | KITH_OPTIONS_STUDY,
     .fewest_inputs = 1,
     .needs_label = true,
     .run = kith_run_study},
    {{"embed", "give each node of a graph a vector",
      "EDGES [--method NAME] [--dim N] [--labels FILE] -o DIR",
      "interactions.tsv --dim 64 --labels functions.tsv -o vectors"},
     KITH_OPTIONS_OUTPUT | KITH_OPTIONS_EDGE_LIST | KITH_OPTIONS_EMBEDDING | KITH_OPTIONS_EMBED,
     .fewest_inputs = 1,
     .run = kith_run_embed},
    {{"links", "find the links that a list of known ones is missing",
      "EDGES [--method NAME] [--pairs FILE] [--from ID] [--top N] -o DIR",
      "drug_disease.tsv --from metformin --top 20 -o new"},
     KITH_OPTIONS_OUTPUT | KITH_OPTIONS_EDGE_LIST | KITH_OPTIONS_EMBEDDING | KITH_OPTIONS_LINKS,
     .fewest_inputs = 1,
     .run = kith_run_links},
    {{"rank", "rank the nodes of a graph by PageRank", "EDGES [--from ID,ID] -o DIR",
      "interactions.tsv --undirected --from TP53 -o ranks"},
     KITH_OPTIONS_OUTPUT | KITH_OPTIONS_EDGE_LIST | KITH_OPTIONS_RANK,
     .fewest_inputs = 1,
     .run = kith_run_rank},
    {{"synth", "make up a cohort or a graph to try kith on", "cohort|sbm|features|topology -o DIR",
      "cohort --rows 2000 -o demo"},
     KITH_OPTIONS_OUTPUT | KITH_OPTIONS_SYNTH,
     .fewest_inputs = 1,
     .run = kith_run_synth},
};

const kith_command_info *kith_command_at(int index) {
    return index >= 0 && index < KITH_COUNT(COMMANDS) ? &COMMANDS[index].info : NULL;
}
