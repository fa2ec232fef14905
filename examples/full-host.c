/*
 * A toy C engine with every step of docs/porting.md. Its strings are counted references: flat ones,
 * ropes and slices. It is also valid C++, and is built as host.c is.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "strprof.h"

enum { ROPE_THRESHOLD = 1024, CAUSE_NUMBER = 1 };

typedef struct String {
    size_t references, length, size, depth;
    const char *chars;           /* null in a rope */
    struct String *left, *right; /* a rope's sides, or in `left` a slice's parent */
} String;

static struct {
    uint32_t line; /* the line of the script that is running */
    size_t heap;
    STRPROF_ONLY(strprof_profiler *profiler; strprof_gate gate;)
} engine;

#ifdef STRPROF_ENABLED
static void read_stack(strprof_stack *stack, void *unused)
{
    (void)unused;
    strprof_stack_push(stack, "main", 4, "demo.js", 7, engine.line, 1);
}

static size_t count_references(size_t id, void *unused)
{
    (void)unused;
    return ((const String *)id)->references;
}

static size_t measure_heap(void *unused)
{
    (void)unused;
    return engine.heap;
}

static strprof_origin origin_of(uint32_t kind, size_t length, size_t position, const String *parent)
{
    strprof_origin origin = {kind, 0, length, position, (size_t)parent};
    return origin;
}

/* Steps 5 and 6: each string has an origin and a block. Step 9: the gate spares most calls. */
static void record(const String *string, strprof_origin origin)
{
    if (origin.kind != STRPROF_ORIGIN_COPY && string->length >= ROPE_THRESHOLD && engine.gate.time_is_due)
        strprof_poll_copy(engine.profiler);
    if (strprof_is_chosen(&engine.gate, string->length))
        strprof_record_new_latin1(engine.profiler, (const uint8_t *)string->chars, string->length, (size_t)string, string->size, &origin);
}
#endif

/* Step 4: the interpreter polls for time as it goes on to a line. */
static void go_to(uint32_t line)
{
    STRPROF_ONLY(if (engine.gate.time_is_due) strprof_poll_time(engine.profiler);)
    engine.line = line;
}

static String *allocate(size_t length, size_t room)
{
    String *string = (String *)calloc(1, sizeof(String) + room);
    if (!string)
        abort();
    string->references = 1;
    string->length = length;
    engine.heap += string->size = sizeof(String) + room;
    return string;
}

static String *retain(String *string)
{
    string->references++;
    return string;
}

/* Step 7: a block's free is reported before what it refers to is released. */
static void release(String *string)
{
    if (!string || --string->references > 0)
        return;
    if (STRPROF_IS_FOLLOWED(&engine.gate, (size_t)string))
        STRPROF_RECORD_FREED(engine.profiler, (size_t)string);
    release(string->left);
    release(string->right);
    engine.heap -= string->size;
    free(string);
}

static char *write_out(const String *string, char *to)
{
    if (!string->chars)
        return write_out(string->right, write_out(string->left, to));
    return (char *)memcpy(to, string->chars, string->length) + string->length;
}

static String *new_flat(size_t length, char **chars)
{
    String *string = allocate(length, length);
    string->chars = *chars = (char *)(string + 1);
    return string;
}

static String *filled(char unit, size_t length)
{
    char *chars;
    String *string = new_flat(length, &chars);
    memset(chars, unit, length);
    STRPROF_ONLY(record(string, origin_of(STRPROF_ORIGIN_COPY, 0, 0, NULL));)
    return string;
}

static String *of_number(int number)
{
    char digits[16], *chars;
    String *string = new_flat((size_t)snprintf(digits, sizeof(digits), "%d", number), &chars);
    memcpy(chars, digits, string->length);
    STRPROF_ONLY(record(string, origin_of(STRPROF_ORIGIN_COPY, 0, CAUSE_NUMBER, NULL));)
    return string;
}

/* It takes over both references. */
static String *concat(String *left, String *right)
{
    size_t length = left->length + right->length;
    String *sum;

    if (length < ROPE_THRESHOLD) {
        char *chars;
        sum = new_flat(length, &chars);
        write_out(right, write_out(left, chars));
        STRPROF_ONLY(record(sum, origin_of(STRPROF_ORIGIN_CONCAT, left->length, 0, NULL));)
        release(left);
        release(right);
        return sum;
    }
    sum = allocate(length, 0);
    sum->left = left;
    sum->right = right;
    sum->depth = 1 + (left->depth > right->depth ? left->depth : right->depth);
    if (STRPROF_IS_CHOSEN(&engine.gate, 0))
        STRPROF_RECORD_CONCAT(engine.profiler, left->length, right->length, STRPROF_CONCAT_TREE);
    if (STRPROF_IS_CHOSEN(&engine.gate, 0))
        STRPROF_RECORD_NODE(engine.profiler, (size_t)sum, sum->size);
    if (STRPROF_IS_CHOSEN(&engine.gate, 0))
        STRPROF_RECORD_ROPE_DEPTHS(engine.profiler, left->depth, right->depth);
    /* Step 8: what becomes of ropes. */
    if (STRPROF_TRACKS_LIFETIMES(engine.profiler))
        STRPROF_RECORD_ROPE(engine.profiler, (size_t)sum, (size_t)left, (size_t)right);
    return sum;
}

/* It takes over the reference. */
static String *flatten(String *rope)
{
    char *chars;
    String *flat;

    if (rope->chars)
        return rope;
    flat = new_flat(rope->length, &chars);
    write_out(rope, chars);
    STRPROF_ONLY(record(flat, origin_of(STRPROF_ORIGIN_FLATTEN, rope->depth, 0, rope));)
    release(rope);
    return flat;
}

static String *slice(String *parent, size_t start, size_t length)
{
    String *part = allocate(length, 0);
    STRPROF_ONLY(strprof_origin origin = origin_of(STRPROF_ORIGIN_SLICE, parent->length, start, parent);)

    part->chars = parent->chars + start;
    part->left = retain(parent);
    if (STRPROF_IS_FOLLOWED(&engine.gate, (size_t)parent) || STRPROF_IS_CHOSEN(&engine.gate, 0))
        STRPROF_RECORD_NEW_LATIN1(engine.profiler, NULL, length, (size_t)part, part->size, &origin);
    return part;
}

int main(void)
{
    String *log, *headers[20];
    int i;

    /* Steps 1, 3, 6, 7, 8 and 9: what the engine says once. */
    STRPROF_ONLY(engine.profiler = strprof_open("toy-c 2.0");)
    STRPROF_SET_STACK_SOURCE(engine.profiler, read_stack, NULL);
    STRPROF_SET_ROPE_THRESHOLD(engine.profiler, ROPE_THRESHOLD);
    STRPROF_NAME_CAUSE(engine.profiler, CAUSE_NUMBER, "number");
    STRPROF_SET_LAYOUT(engine.profiler, sizeof(String), 1);
    STRPROF_SET_HEAP_METER(engine.profiler, measure_heap, NULL);
    STRPROF_SET_REFERENCE_COUNTER(engine.profiler, count_references, NULL);
    STRPROF_SET_GATE(engine.profiler, &engine.gate);

    /* The script reads its log after each append, and keeps the header of each document. */
    go_to(1);
    log = filled('#', 10);
    for (i = 0; i < 5000; i++) {
        go_to(2);
        log = concat(log, of_number(i));
        go_to(3);
        log = flatten(log);
    }
    for (i = 0; i < 20; i++) {
        String *document;
        go_to(5);
        document = filled((char)('a' + i), 500000);
        go_to(6);
        headers[i] = slice(document, 0, 40);
        release(document);
    }
    printf("%lu\n", (unsigned long)log->length);

    STRPROF_RECORD_SCRIPT_END(engine.profiler);
    release(log);
    for (i = 0; i < 20; i++)
        release(headers[i]);
    STRPROF_FREE(engine.profiler);
    return engine.heap > 0;
}
