#include "report/markup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

int kith_characters(const char *text) {
    int count = 0;
    for (; *text; text++) count += starts_character(*text);
    return count;
}

static void write_escaped(FILE *stream, const char *text, long most) {
    for (; *text; text++) {
        if (starts_character(*text) && most-- == 0) break;
        if (strchr("<>&\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
    if (*text) fputs("…", stream);
}

void kith_markup_list(FILE *stream, const char *format, va_list arguments) {
    for (const char *sign; (sign = strchr(format, '%'));) {
        fwrite(format, 1, (size_t)(sign - format), stream);
        format = sign + 2 + strcspn(sign + 1, "%sdcfg");
        char conversion[16];
        snprintf(conversion, sizeof conversion, "%.*s", (int)(format - sign), sign);
        const char kind = format[-1];
        if (kind == '%') {
            fputc('%', stream);
        } else if (kind == 's') {
            const long most = sign[1] == '.' ? strtol(sign + 2, NULL, 10) : LONG_MAX;
            write_escaped(stream, va_arg(arguments, const char *), most);
        } else if (kind == 'c') {
            write_escaped(stream, (char[]){(char)va_arg(arguments, int), 0}, LONG_MAX);
        } else if (kind == 'd') {
            const int number = va_arg(arguments, int);
            fprintf(stream, conversion, number);
        } else {
            const double number = va_arg(arguments, double);
            fprintf(stream, conversion, number);
        }
    }
    fputs(format, stream);
}

void kith_markup(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kith_markup_list(stream, format, arguments);
    va_end(arguments);
}

void kith_open_svg(FILE *stream, int width, int height, int left, const char *title,
                   const char *subtitle) {
    kith_markup(stream,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\" "
                "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" fill=\"#222\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">%s</text>\n"
                "<text x=\"%d\" y=\"44\" font-size=\"12\" fill=\"#555\">%s</text>\n",
                width, height, width, height, title, left, title, left, subtitle);
}
