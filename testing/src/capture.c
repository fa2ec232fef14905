/* Writes an engine's events to a file in place of recording them. Each is three 32-bit words, an
   operation and two numbers, and then any characters. */

#include <stdio.h>
#include <stdlib.h>

#include "strprof.h"

enum { LATIN1, UTF16, UNSCANNED, EMPTY_REQUEST, SINGLE_CHAR_REQUEST, FIRST_CONCAT };

static void put(uint32_t operation, size_t first, size_t second, const void *chars, size_t bytes)
{
    static FILE *out;
    const uint32_t words[] = {operation, (uint32_t)first, (uint32_t)second};

    if (!out)
        out = fopen(getenv("CAPTURE"), "wb");
    if (!out || !fwrite(words, sizeof(words), 1, out) || (bytes && !fwrite(chars, bytes, 1, out)))
        abort();
}

static void put_string(uint32_t operation, const void *chars, size_t length, size_t width, const strprof_origin *origin)
{
    if (origin && origin->kind == STRPROF_ORIGIN_CONVERSION)
        return;
    if (origin && origin->kind == STRPROF_ORIGIN_CONCAT)
        put(FIRST_CONCAT + STRPROF_CONCAT_BUFFER, origin->length, length - origin->length, NULL, 0);
    put(chars ? operation : UNSCANNED, length, 0, chars, chars ? width * length : 0);
}

void __wrap_strprof_record_new_latin1(strprof_profiler *profiler, const uint8_t *chars, size_t length, size_t id,
                                      size_t size, const strprof_origin *origin)
{
    put_string(LATIN1, chars, length, 1, origin);
}

void __wrap_strprof_record_new_utf16(strprof_profiler *profiler, const uint16_t *chars, size_t length, size_t id,
                                     size_t size, const strprof_origin *origin)
{
    put_string(UTF16, chars, length, 2, origin);
}

void __wrap_strprof_record_append(strprof_profiler *profiler, size_t left, size_t right, size_t bytes, size_t id,
                                  size_t size)
{
    put(FIRST_CONCAT + STRPROF_CONCAT_COMPOUND, left, right, NULL, 0);
}

void __wrap_strprof_record_empty_request(strprof_profiler *profiler)
{
    put(EMPTY_REQUEST, 0, 0, NULL, 0);
}

void __wrap_strprof_record_single_char_request(strprof_profiler *profiler)
{
    put(SINGLE_CHAR_REQUEST, 0, 0, NULL, 0);
}

void __wrap_strprof_record_concat(strprof_profiler *profiler, size_t left, size_t right, uint32_t kind)
{
    put(FIRST_CONCAT + kind, left, right, NULL, 0);
}
