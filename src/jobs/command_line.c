#include "jobs/command_line.h"

#include <string.h>

static void visit_value(const kith_option_info *option, const json_t *value,
                        kith_option_visitor *visit, void *user) {
    char number[32];
    snprintf(number, sizeof number, "%.10g", json_number_value(value));
    const char *text = json_is_string(value) ? json_string_value(value) : number;
    if (json_is_false(value) || (option->fallback && strcmp(option->fallback, text) == 0)) return;
    visit(user, option, option->value_name ? text : NULL);
}

void kith_visit_given_options(const kith_run *run, kith_option_visitor *visit, void *user) {
    const json_t *given = json_object_get(run->summary, "options");
    const kith_option_info *option;
    for (int i = 0; (option = kith_option_at(run->option_sets, i)); i++) {
        const json_t *value = json_object_get(given, option->name);
        if (value && !json_is_array(value)) visit_value(option, value, visit, user);
        for (size_t item = 0; item < json_array_size(value); item++)
            visit_value(option, json_array_get(value, item), visit, user);
    }
}

const char *kith_shell_word(kith_arena *arena, const char *text) {
    static const char PLAIN[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_,.+-/=";
    if (*text && !text[strspn(text, PLAIN)]) return text;
    char *word = KITH_NEW(arena, char, 4 * strlen(text) + 3), *at = word;
    if (!word) return "";
    for (*at++ = '\''; *text; text++)
        at = stpcpy(at, *text == '\'' ? "'\\''" : (const char[]){*text, '\0'});
    *at = '\'';
    return word;
}
