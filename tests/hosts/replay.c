/* Replays the events in a file through the C ABI, and saves the profile.
   An event is: OPERATION REPEAT FOREIGN_THREAD COUNT and that many numbers. */

#include <pthread.h>
#include <stdio.h>

#include "strprof.h"

static strprof_profiler *profiler;
static char operation;
static size_t repeat, count, numbers[1 << 17];
static uint16_t units[1 << 17];

static void *replay(void *unused)
{
    for (size_t i = 0; i < count; i++)
        units[i] = (uint16_t)numbers[i];
    for (size_t i = 0; i < repeat; i++) {
        switch (operation) {
        case 's': strprof_record_utf16(profiler, units, count); break;
        case 'u': strprof_record_utf16(profiler, NULL, numbers[0]); break;
        case 'c': strprof_record_concat(profiler, numbers[0], numbers[1], (uint32_t)numbers[2]); break;
        case 'e': strprof_record_empty_request(profiler); break;
        default: strprof_record_single_char_request(profiler);
        }
    }
    return unused;
}

int main(int argc, char **argv)
{
    int foreign, status;
    pthread_t thread;

    if (argc != 3 || !freopen(argv[1], "r", stdin))
        return 2;
    profiler = strprof_new();
    while (scanf(" %c %zu %d %zu", &operation, &repeat, &foreign, &count) == 4) {
        for (size_t i = 0; i < count; i++) {
            if (scanf("%zu", &numbers[i]) != 1)
                return 2;
        }
        if (!foreign)
            replay(NULL);
        else if (pthread_create(&thread, NULL, replay, NULL) || pthread_join(thread, NULL))
            return 2;
    }
    status = strprof_save(profiler, argv[2]);
    strprof_free(profiler);
    return status;
}
