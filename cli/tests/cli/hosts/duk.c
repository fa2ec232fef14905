/* Runs a script on Duktape, with `print` and `readFile`: duk SCRIPT */

#include <stdio.h>

#include "duktape.h"

static duk_ret_t print(duk_context *context)
{
    puts(duk_safe_to_string(context, 0));
    return 0;
}

/* Returns `undefined` if there is no such file. */
static duk_ret_t read_file(duk_context *context)
{
    static char text[1 << 24];
    FILE *file = fopen(duk_require_string(context, 0), "rb");

    if (!file)
        return 0;
    duk_push_lstring(context, text, fread(text, 1, sizeof(text), file));
    fclose(file);
    return 1;
}

int main(int argc, char **argv)
{
    static char text[1 << 24];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    duk_context *context;
    size_t bytes;
    int has_failed;

    if (!file)
        return 2;
    bytes = fread(text, 1, sizeof(text), file);
    fclose(file);
    context = duk_create_heap_default();
    duk_push_c_function(context, print, 1);
    duk_put_global_string(context, "print");
    duk_push_c_function(context, read_file, 1);
    duk_put_global_string(context, "readFile");
    duk_push_string(context, argv[1]);
    has_failed = duk_pcompile_lstring_filename(context, 0, text, bytes) || duk_pcall(context, 0);
    if (has_failed)
        fprintf(stderr, "%s\n", duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return has_failed;
}
