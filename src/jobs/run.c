#include "jobs/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

json_t *kith_put(kith_run *run, json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0) return value;
    run->arena.failed = true;
    return NULL;
}

json_t *kith_push(kith_run *run, json_t *array, json_t *value) {
    if (json_array_append_new(array, value) == 0) return value;
    run->arena.failed = true;
    return NULL;
}

json_t *kith_summary_list(kith_run *run, const char *key) {
    json_t *list = json_object_get(run->summary, key);
    return list ? list : kith_put(run, run->summary, key, json_array());
}

void kith_end_stage(kith_run *run, const char *name) {
    json_t *seconds = json_object_get(run->summary, "seconds");
    const double now = kith_seconds(), before = json_real_value(json_object_get(seconds, name));
    kith_put(run, seconds, name, json_real(round(1e4 * (before + now - run->stage_start)) / 1e4));
    run->stage_start = now;
}

void kith_record_input(kith_run *run, const char *path, uint64_t hash) {
    json_t *input = kith_push(run, kith_summary_list(run, "inputs"), json_object());
    kith_put(run, input, "path", kith_json_text(path));
    kith_put(run, input, "xxh3", json_sprintf("%016" PRIx64, hash));
}

__attribute__((format(printf, 3, 0))) static const char *
add_sentence(kith_run *run, const char *list, const char *format, va_list arguments) {
    kith_error sentence;
    vsnprintf(sentence.message, sizeof sentence.message, format, arguments);
    return json_string_value(
        kith_push(run, kith_summary_list(run, list), kith_json_text(sentence.message)));
}

void kith_warn(kith_run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_sentence(run, "warnings", format, arguments);
    va_end(arguments);
}

void kith_reword_warning(kith_run *run, const char *sentence) {
    kith_add_note(&run->open_warnings, &run->arena, sentence);
}

void kith_warn_openly(kith_run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *sentence = add_sentence(run, "warnings", format, arguments);
    va_end(arguments);
    kith_reword_warning(run, sentence);
}

void kith_remark(kith_run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_sentence(run, "notes", format, arguments);
    va_end(arguments);
}
