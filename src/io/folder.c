#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"

static const char NEW_FILES[] = ".kith-new", EARLIER_FILES[] = ".kith-earlier";

typedef struct protected_file {
    dev_t device;
    ino_t inode;
    struct protected_file *next;
} protected_file;

struct kith_folder {
    kith_arena arena;
    char *path; /* NULL if it lies in memory */
    const char *command;
    size_t first_made; /* the length of the shortest part of `path` that we made; 0 for none */
    int descriptor;
    int staging; /* NEW_FILES; while it is open we hold the folder's lock */
    protected_file *inputs;
    json_t *earlier;  /* the summary that the folder holds, or NULL */
    json_t *names;    /* of the files added, in order */
    FILE *streams[3]; /* the last few of them, while they are open */
    size_t open_count;
    kith_kept *kept;
};

static kith_status cannot_write(const kith_folder *folder, const char *name, kith_error *error) {
    if (errno == ENOMEM) return kith_out_of_memory(error);
    return kith_fail(error, KITH_ERR_OUTPUT, "cannot write %s in the folder %s: %s", name,
                     folder->path, strerror(errno));
}

static bool make_folders(kith_folder *folder) {
    char *path = folder->path;
    for (size_t end = 1, length = strlen(path); end <= length; end++) {
        if (end < length && path[end] != '/') continue;
        const char kept = path[end];
        path[end] = '\0';
        const bool made = mkdir(path, 0777) == 0;
        path[end] = kept;
        if (!made && errno != EEXIST) return false;
        if (made && !folder->first_made) folder->first_made = end;
    }
    return true;
}

/* rmdir spares a folder that holds anything. */
static void unmake_folders(kith_folder *folder) {
    if (!folder->path || !folder->first_made) return;
    for (size_t end = strlen(folder->path); end >= folder->first_made; end--) {
        if (folder->path[end] != '\0' && folder->path[end] != '/') continue;
        folder->path[end] = '\0';
        rmdir(folder->path);
    }
}

static int open_subfolder(const kith_folder *folder, const char *name) {
    return openat(folder->descriptor, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_subfolder(const kith_folder *folder, const char *name) {
    const int descriptor = open_subfolder(folder, name);
    if (descriptor < 0) return;
    DIR *listing = fdopendir(descriptor);
    if (!listing) {
        close(descriptor);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        unlinkat(descriptor, entry->d_name, 0);
    closedir(listing);
    unlinkat(folder->descriptor, name, AT_REMOVEDIR);
}

static int make_subfolder(const kith_folder *folder, const char *name) {
    if (mkdirat(folder->descriptor, name, 0700) != 0 && errno != EEXIST) return -1;
    return open_subfolder(folder, name);
}

static const char *name_at(const json_t *names, size_t index) {
    return json_string_value(json_array_get(names, index));
}

/* NULL if there is none. */
static json_t *read_summary(int folder) {
    const int descriptor = openat(folder, KITH_SUMMARY_FILE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    json_t *summary = stream ? json_loadf(stream, 0, NULL) : NULL;
    if (stream)
        fclose(stream);
    else if (descriptor >= 0)
        close(descriptor);
    return summary;
}

/* Moves the files that a summary lists, but over no other. */
static void move_listed(const json_t *summary, int from, int to) {
    const json_t *names = json_object_get(summary, "files");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = name_at(names, i);
        if (name && !strchr(name, '/') && strcmp(name, KITH_SUMMARY_FILE) != 0 &&
            faccessat(to, name, F_OK, 0) != 0)
            renameat(from, name, to, name);
    }
}

/* After a kill within a commit, the new summary still waits and names the files that came in. They
 * go out again, and the earlier run comes back. */
static void undo_killed_commit(const kith_folder *folder) {
    const int aside = open_subfolder(folder, EARLIER_FILES);
    if (aside < 0) return;
    const int staging = open_subfolder(folder, NEW_FILES);
    json_t *killed = read_summary(staging), *earlier = read_summary(aside);
    if (killed && faccessat(folder->descriptor, KITH_SUMMARY_FILE, F_OK, 0) != 0) {
        move_listed(killed, folder->descriptor, staging);
        move_listed(earlier, aside, folder->descriptor);
        renameat(aside, KITH_SUMMARY_FILE, folder->descriptor, KITH_SUMMARY_FILE);
    }
    json_decref(killed);
    json_decref(earlier);
    if (staging >= 0) close(staging);
    close(aside);
    unlinkat(folder->descriptor, EARLIER_FILES, AT_REMOVEDIR);
}

/* Runs that share a folder take turns, so whatever lies in NEW_FILES was left by a killed one. */
static bool start_staging(kith_folder *folder) {
    if (flock(folder->descriptor, LOCK_EX) != 0 && errno == EINTR) return false;
    undo_killed_commit(folder);
    json_decref(folder->earlier);
    folder->earlier = read_summary(folder->descriptor);
    remove_subfolder(folder, NEW_FILES);
    folder->staging = make_subfolder(folder, NEW_FILES);
    return folder->staging >= 0;
}

static void end_staging(kith_folder *folder) {
    if (folder->staging < 0) return;
    close(folder->staging);
    folder->staging = -1;
    remove_subfolder(folder, NEW_FILES);
    flock(folder->descriptor, LOCK_UN);
}

kith_status kith_folder_open(const char *path, const char *command, kith_folder **out,
                             kith_error *error) {
    kith_folder *folder = KITH_ALLOCATE(kith_folder, 1);
    *out = NULL;
    if (!folder) return kith_out_of_memory(error);
    *folder = (kith_folder){.command = command, .descriptor = -1, .staging = -1};
    if (path) folder->path = kith_arena_format(&folder->arena, "%s", path);
    folder->names = json_array();

    kith_status status = KITH_OK;
    if (folder->arena.failed || !folder->names)
        status = kith_out_of_memory(error);
    else if (path && (!make_folders(folder) ||
                      (folder->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
                      !start_staging(folder)))
        status = cannot_write(folder, "the results", error);
    end_staging(folder);

    if (status == KITH_OK)
        *out = folder;
    else
        kith_folder_close(folder);
    return status;
}

void kith_folder_keep(kith_folder *folder, kith_kept *kept) {
    folder->kept = kept;
}

kith_status kith_folder_protect(kith_folder *folder, const char *path, kith_error *error) {
    struct stat facts;
    /* The reader of a missing input reports it. */
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &facts) : stat(path, &facts)) != 0)
        return KITH_OK;
    protected_file *input = KITH_NEW(&folder->arena, protected_file, 1);
    if (!input) return kith_out_of_memory(error);
    *input = (protected_file){facts.st_dev, facts.st_ino, folder->inputs};
    folder->inputs = input;
    return kith_folder_check(folder, KITH_SUMMARY_FILE, error);
}

static bool is_input(const kith_folder *folder, const struct stat *facts) {
    for (const protected_file *input = folder->inputs; input; input = input->next)
        if (input->device == facts->st_dev && input->inode == facts->st_ino) return true;
    return false;
}

static bool is_listed(const json_t *names, const char *name) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *listed = json_string_value(json_array_get(names, i));
        if (listed && strcmp(listed, name) == 0) return true;
    }
    return false;
}

/* The command whose results the folder holds, if it is not ours. */
static const char *other_command(const kith_folder *folder) {
    const char *command = json_string_value(json_object_get(folder->earlier, "command"));
    return command && strcmp(command, folder->command) != 0 ? command : NULL;
}

kith_status kith_folder_check(const kith_folder *folder, const char *name, kith_error *error) {
    struct stat facts;
    if (!folder->path || fstatat(folder->descriptor, name, &facts, 0) != 0) return KITH_OK;
    if (is_input(folder, &facts))
        return kith_fail(error, KITH_ERR_OUTPUT,
                         "%s/%s is an input, and the results would overwrite it; choose another "
                         "folder with -o",
                         folder->path, name);
    if (S_ISDIR(facts.st_mode))
        return kith_fail(error, KITH_ERR_OUTPUT, "cannot write %s/%s: it is a folder", folder->path,
                         name);
    if (other_command(folder) && is_listed(json_object_get(folder->earlier, "files"), name))
        return kith_fail(error, KITH_ERR_OUTPUT,
                         "%s/%s holds the results of kith %s, and kith %s would overwrite them; "
                         "choose another folder with -o",
                         folder->path, name, other_command(folder), folder->command);
    return KITH_OK;
}

static kith_status finish_file(const kith_folder *folder, FILE *stream, const char *name,
                               kith_error *error) {
    kith_status status = KITH_OK;
    if (fflush(stream) != 0 || ferror(stream) || fsync(fileno(stream)) != 0)
        status = cannot_write(folder, name, error);
    if (fclose(stream) != 0 && status == KITH_OK) status = cannot_write(folder, name, error);
    return status;
}

static kith_status finish_files(kith_folder *folder, kith_error *error) {
    for (size_t index = json_array_size(folder->names); folder->open_count > 0;)
        KITH_TRY(finish_file(folder, folder->streams[--folder->open_count],
                             name_at(folder->names, --index), error));
    return KITH_OK;
}

static kith_status start_file(kith_folder *folder, const char *name, kith_access access,
                              FILE **stream, kith_error *error) {
    if (folder->staging < 0 && !start_staging(folder)) return cannot_write(folder, name, error);
    KITH_TRY(kith_folder_check(folder, name, error));
    const int descriptor = openat(folder->staging, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                  access == KITH_OWNER_ONLY ? 0600 : 0666);
    if (descriptor < 0) return cannot_write(folder, name, error);
    *stream = fdopen(descriptor, "w");
    if (!*stream) {
        close(descriptor);
        return kith_out_of_memory(error);
    }
    folder->streams[folder->open_count++] = *stream;
    return KITH_OK;
}

kith_status kith_folder_add_beside(kith_folder *folder, const char *name, kith_access access,
                                   kith_csv_writer *csv, kith_error *error) {
    *csv = (kith_csv_writer){0};
    if (folder->kept) csv->kept = kith_keep_file(folder->kept, name, access == KITH_OWNER_ONLY);
    if ((folder->kept && !csv->kept) ||
        json_array_append_new(folder->names, json_string(name)) != 0)
        return kith_out_of_memory(error);
    return folder->path ? start_file(folder, name, access, &csv->stream, error) : KITH_OK;
}

kith_status kith_folder_add_table(kith_folder *folder, const char *name, kith_access access,
                                  kith_csv_writer *csv, kith_error *error) {
    KITH_TRY(finish_files(folder, error));
    return kith_folder_add_beside(folder, name, access, csv, error);
}

kith_status kith_folder_add(kith_folder *folder, const char *name, kith_access access,
                            FILE **stream, kith_error *error) {
    kith_csv_writer file;
    KITH_TRY(kith_folder_add_table(folder, name, access, &file, error));
    *stream = file.stream ? file.stream : kith_keep_bytes(file.kept);
    return *stream ? KITH_OK : kith_out_of_memory(error);
}

/* Appends the earlier run's files that would pass for ours. The list comes from a file, so it is
 * trusted with plain names only. */
static bool list_outdated(const kith_folder *folder, json_t *names) {
    const json_t *listed = json_object_get(folder->earlier, "files");
    for (size_t i = 0; !other_command(folder) && i < json_array_size(listed); i++) {
        const char *name = name_at(listed, i);
        struct stat facts;
        if (!name || strchr(name, '/') || fstatat(folder->descriptor, name, &facts, 0) != 0 ||
            !S_ISREG(facts.st_mode) || is_input(folder, &facts) || is_listed(folder->names, name))
            continue;
        if (json_array_append(names, json_array_get(listed, i)) != 0) return false;
    }
    return true;
}

/* Moves the files that exist, with the last name first or last. On failure it moves them back. */
static bool move_files(const json_t *names, bool backwards, int from, int to) {
    const size_t count = json_array_size(names);
    for (size_t done = 0; done < count; done++) {
        const char *name = name_at(names, backwards ? count - 1 - done : done);
        if (renameat(from, name, to, name) == 0 || errno == ENOENT) continue;
        const int cause = errno;
        while (done-- > 0) {
            name = name_at(names, backwards ? count - 1 - done : done);
            renameat(to, name, from, name);
        }
        errno = cause;
        return false;
    }
    return true;
}

static kith_status exchange_files(kith_folder *folder, const json_t *leaving, kith_error *error) {
    const int aside = make_subfolder(folder, EARLIER_FILES);
    if (aside < 0) return cannot_write(folder, "the results", error);
    kith_status status = KITH_OK;
    if (!move_files(leaving, true, folder->descriptor, aside)) {
        status = cannot_write(folder, "the results", error);
    } else if (!move_files(folder->names, false, folder->staging, folder->descriptor)) {
        status = cannot_write(folder, "the results", error);
        move_files(leaving, false, aside, folder->descriptor);
    } else {
        fsync(folder->descriptor);
        remove_subfolder(folder, EARLIER_FILES);
    }
    close(aside);
    unlinkat(folder->descriptor, EARLIER_FILES, AT_REMOVEDIR);
    return status;
}

json_t *kith_folder_files(const kith_folder *folder) {
    json_t *names = json_array();
    if (json_array_extend(names, folder->names) == 0) return names;
    json_decref(names);
    return NULL;
}

kith_status kith_folder_commit(kith_folder *folder, const char *summary, kith_error *error) {
    if (folder->kept && !kith_finish_kept(folder->kept)) return kith_out_of_memory(error);
    folder->kept = NULL;
    if (!folder->path) return KITH_OK;
    FILE *stream = NULL;
    KITH_TRY(kith_folder_add(folder, KITH_SUMMARY_FILE, KITH_OWNER_ONLY, &stream, error));
    fprintf(stream, "%s\n", summary);
    KITH_TRY(finish_files(folder, error));

    json_t *leaving = json_array();
    const kith_status status =
        leaving && list_outdated(folder, leaving) && json_array_extend(leaving, folder->names) == 0
            ? exchange_files(folder, leaving, error)
            : kith_out_of_memory(error);
    json_decref(leaving);
    end_staging(folder);
    return status;
}

void kith_folder_close(kith_folder *folder) {
    if (!folder) return;
    while (folder->open_count > 0) fclose(folder->streams[--folder->open_count]);
    end_staging(folder);
    if (folder->descriptor >= 0) close(folder->descriptor);
    unmake_folders(folder);
    json_decref(folder->names);
    json_decref(folder->earlier);
    kith_arena_free(&folder->arena);
    free(folder);
}
