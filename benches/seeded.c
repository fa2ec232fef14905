/* Preloaded while instructions are counted. QuickJS seeds its hash tables at random, which moves a
   count by as much as the budget allows. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
#include <sys/syscall.h>

typedef long call(long, long, long, long, long, long, long);

long syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number != SYS_getrandom)
        return ((call *)dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
    memset((void *)a, 0x5b, b);
    return b;
}
