/* Runs the `main` of a plugin: loader PLUGIN [ARG...] */

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[1], RTLD_NOW);

    if (!plugin)
        return fprintf(stderr, "%s\n", dlerror()), 1;
    return ((int (*)(int, char **))dlsym(plugin, "main"))(argc - 1, argv + 1);
}
