/* An output folder, whose files are replaced together.
 *
 * New files are written out of sight. The commit moves the earlier run's files aside, summary.json
 * first, and then moves the new ones in, summary.json last. So a kill at any moment leaves whole
 * files of one run, and they are all of that run's exactly when summary.json is among them.
 * Failing that, the next opening puts the earlier run back. */
#ifndef KITH_IO_FOLDER_H
#define KITH_IO_FOLDER_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "io/csv_writer.h"
#include "kith/status.h"

#define KITH_SUMMARY_FILE "summary.json"

typedef struct kith_folder kith_folder;

typedef enum { KITH_SHAREABLE, KITH_OWNER_ONLY } kith_access;

/* Makes the folder if it is missing, and proves that it can be written. `command` must outlive it.
 * The caller closes *out, which is NULL on failure. With a NULL path, nothing reaches the disk. */
kith_status kith_folder_open(const char *path, const char *command, kith_folder **out,
                             kith_error *error);

/* Makes the tables that are added go to `kept` as well and, without a path, the other files too. */
void kith_folder_keep(kith_folder *folder, kith_kept *kept);

/* Names an input of this run, which is then never replaced or removed. */
kith_status kith_folder_protect(kith_folder *folder, const char *path, kith_error *error);

/* Fails if a file of this name would replace an input, or another command's result. Adding the
 * file checks the same: this is for finding out before the long work. */
kith_status kith_folder_check(const kith_folder *folder, const char *name, kith_error *error);

/* Starts a file. The folder owns *stream, which lasts until the next file is added. Writers need
 * not check each write: a failure is reported by the next call here. */
kith_status kith_folder_add(kith_folder *folder, const char *name, kith_access access,
                            FILE **stream, kith_error *error);

/* The same for every file that is a table, so that a program gets it as typed columns. */
kith_status kith_folder_add_table(kith_folder *folder, const char *name, kith_access access,
                                  kith_csv_writer *csv, kith_error *error);

/* The same, but the files before it stay open as long as this one: for writing up to three side
 * by side. */
kith_status kith_folder_add_beside(kith_folder *folder, const char *name, kith_access access,
                                   kith_csv_writer *csv, kith_error *error);

/* The names added so far, as a new array; NULL when out of memory. */
json_t *kith_folder_files(const kith_folder *folder);

/* Writes summary.json, and puts all the files in place. The summary gives its "command" and
 * "files": the next run of that command removes those of the files that it does not write itself.
 */
kith_status kith_folder_commit(kith_folder *folder, const char *summary, kith_error *error);

/* Without a commit, this leaves everything as it was before the opening. Accepts NULL. */
void kith_folder_close(kith_folder *folder);

#endif
