#include "progress.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static const double SECONDS_BETWEEN_DRAWINGS = 0.1;
static const char ERASE_REST[] = "\033[K";

static atomic_int stop_signal;

static void note_signal(int number) {
    stop_signal = number;
}

static bool was_stopped(void *user) {
    (void)user;
    return stop_signal != 0;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void print_time_left(double seconds) {
    if (seconds < 90)
        fprintf(stderr, ", %.0f s left", seconds + 0.5);
    else if (seconds < 90 * 60)
        fprintf(stderr, ", %.0f min left", seconds / 60);
    else
        fprintf(stderr, ", %.1f h left", seconds / 3600);
}

static void draw(void *user, const char *stage, double fraction) {
    progress_bar *bar = user;
    const double time = now();
    if (fraction < bar->fraction || strncmp(stage, bar->stage, sizeof bar->stage - 1) != 0) {
        snprintf(bar->stage, sizeof bar->stage, "%s", stage);
        bar->first_time = time;
        bar->first_fraction = fraction;
    }
    bar->fraction = fraction;
    if (time < bar->next_drawing) return;
    bar->next_drawing = time + SECONDS_BETWEEN_DRAWINGS;
    bar->drawn = true;

    char cells[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++) cells[i] = i + 0.5 < fraction * BAR_WIDTH ? '#' : '-';
    fprintf(stderr, "\r%-28.28s [%s] %3.0f%%", stage, cells, 100 * fraction);
    const double done = fraction - bar->first_fraction;
    if (done > 0) print_time_left((time - bar->first_time) * (1 - fraction) / done);
    fputs(ERASE_REST, stderr);
}

kith_monitor start_monitor(progress_bar *bar, bool quiet) {
    static const int STOPS[] = {SIGINT, SIGTERM, SIGHUP};
    /* A second Ctrl-C finds the default action, and kills. */
    const struct sigaction stop = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < sizeof STOPS / sizeof *STOPS; i++) {
        struct sigaction before;
        sigaction(STOPS[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) sigaction(STOPS[i], &stop, NULL); /* as under nohup */
    }
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then reported like a full disk */

    *bar = (progress_bar){.next_drawing = now() + SECONDS_BETWEEN_DRAWINGS};
    const bool shown = !quiet && isatty(STDERR_FILENO);
    return (kith_monitor){.progress = shown ? draw : NULL, .cancelled = was_stopped, .user = bar};
}

void end_monitor(progress_bar *bar) {
    if (bar->drawn) fprintf(stderr, "\r%s", ERASE_REST);
    if (!stop_signal) return;
    fputs("kith: stopped\n", stderr);
    raise(stop_signal);
}
