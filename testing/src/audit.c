/* Keeps the blocks of the audited engine in a tree, and prints its counters at exit. */

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "audit.h"

struct block {
    const void *address;
    size_t size;
};

struct audit audit;
static _Thread_local void *blocks;
static _Thread_local long held;

static int compare(const void *a, const void *b)
{
    const void *x = ((const struct block *)a)->address, *y = ((const struct block *)b)->address;
    return (x > y) - (x < y);
}

void audit_drop(const void *address)
{
    struct block key = {address, 0}, **found = tfind(&key, &blocks, compare);

    if (found) {
        struct block *block = *found;
        held -= block->size;
        tdelete(&key, &blocks, compare);
        free(block);
    }
}

void audit_keep(const void *address, size_t size)
{
    struct block *block = malloc(sizeof(*block));

    if (!block)
        abort();
    audit_drop(address);
    *block = (struct block){address, size};
    tsearch(block, &blocks, compare);
    held += size;
    if (held > audit.peak)
        audit.peak = held;
}

__attribute__((destructor)) static void print_audit(void)
{
    fprintf(stderr, "\naudit %ld %ld %ld %ld %ld\n", audit.allocated, audit.excluded, audit.nodes, audit.flattens,
            audit.peak);
}
