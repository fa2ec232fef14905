/* The counters of the audited engine. */

#include <stdio.h>

_Atomic long allocated, excluded, abandoned;

__attribute__((destructor)) static void print_audit(void)
{
    fprintf(stderr, "\naudit %ld %ld %ld\n", allocated, excluded, abandoned);
}
