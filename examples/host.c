/*
 * A toy C engine with the profiler in. It is also valid C++.
 *
 *   cc -I../include host.c                                              profiling off
 *   cc -DSTRPROF_ENABLED host.c $(pkg-config --cflags --libs strprof)   profiling on
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "strprof.h"

typedef struct {
    uint32_t line; /* the line of the script that is running */
    STRPROF_ONLY(strprof_profiler *profiler;)
} Engine;

typedef struct {
    uint8_t *chars;
    size_t length;
} String;

#ifdef STRPROF_ENABLED
static void read_stack(strprof_stack *stack, void *engine)
{
    strprof_stack_push(stack, "main", 4, "demo.js", 7, ((const Engine *)engine)->line, 1);
}
#endif

/* This engine has no ropes: it copies both sides. */
static void append(Engine *engine, String *string, const char *more)
{
    size_t added = strlen(more);
    uint8_t *chars = (uint8_t *)malloc(string->length + added);

    if (!chars)
        abort();
    if (string->chars)
        memcpy(chars, string->chars, string->length);
    memcpy(chars + string->length, more, added);
    engine->line = 3;
    STRPROF_RECORD_CONCAT(engine->profiler, string->length, added, STRPROF_CONCAT_BUFFER);
    STRPROF_RECORD_LATIN1(engine->profiler, chars, string->length + added);
    free(string->chars);
    string->chars = chars;
    string->length += added;
}

int main(void)
{
    static Engine engine;
    String page = {NULL, 0};
    int row;

    STRPROF_ONLY(engine.profiler = strprof_start("toy-c 1.0");)
    STRPROF_SET_STACK_SOURCE(engine.profiler, read_stack, &engine);
    for (row = 0; row < 2000; row++)
        append(&engine, &page, "<li>item</li>");
    printf("%lu\n", (unsigned long)page.length);
    free(page.chars);
    return 0;
}
