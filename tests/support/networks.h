/* A made-up graph with sparse features, as files. For scratch tests. */
#ifndef KITH_TESTS_NETWORKS_H
#define KITH_TESTS_NETWORKS_H

#include "support/program.h"

enum { NETWORK_CLASSES = 3, NETWORK_FEATURES = 40 };

/* Writes NAME.csv (id, label, split), NAME.tsv and NAME.mtx for the nodes n0, n1 ..., each of which
 * is the same whatever their number. Node i has class i % 3, links mostly to earlier nodes of its
 * class, and often has the feature of its class's number. Of each 12 nodes, 3 are train rows, 3 val
 * rows and the rest test rows. */
void write_network(const char *name, int32_t nodes);

/* The inputs of such a graph for any command, and all the options that fit needs. */
#define NETWORK(name) name ".csv --id id --edges " name ".tsv --features " name ".mtx"
#define LABELLED_NETWORK(name) NETWORK(name) " --label label --split split"

#endif
