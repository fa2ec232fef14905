/* performance.mark, which starts a phase, and the siblings that scripts expect beside it. */

#include <math.h>

#include "quickjs.h"
#include "strprof.h"

/* The values that the functions share. Making them once keeps them out of the phases' counts. */
enum { PERFORMANCE, NOW, TIMES, MARK_TYPE, MEASURE_TYPE, SHARED_COUNT };

static double now(JSContext *ctx, JSValueConst *shared)
{
    double time = 0;
    JS_ToFloat64(ctx, &time, JS_Call(ctx, shared[NOW], shared[PERFORMANCE], 0, NULL));
    return time;
}

static JSValue option(JSContext *ctx, JSValueConst options, const char *name)
{
    return JS_IsObject(options) ? JS_GetPropertyStr(ctx, options, name) : JS_UNDEFINED;
}

/* Takes a time or the name of a mark, and frees it. Undefined leaves `*time` as it is. */
static int read_time(JSContext *ctx, JSValueConst *shared, JSValue value, double *time)
{
    int status = JS_IsException(value) ? -1 : 0;
    if (JS_IsString(value)) {
        JSAtom name = JS_ValueToAtom(ctx, value);
        JS_FreeValue(ctx, value);
        value = JS_GetProperty(ctx, shared[TIMES], name);
        JS_FreeAtom(ctx, name);
        if (JS_IsUndefined(value)) {
            JS_ThrowSyntaxError(ctx, "no such performance mark");
            return -1;
        }
    }
    if (status == 0 && !JS_IsUndefined(value))
        status = JS_ToFloat64(ctx, time, value);
    JS_FreeValue(ctx, value);
    return status;
}

static JSValue entry(JSContext *ctx, JSValueConst name, JSValueConst type, double start, double duration,
                     JSValueConst options)
{
    JSValue detail = option(ctx, options, "detail");
    JSValue result = JS_IsException(detail) ? detail : JS_NewObject(ctx);
    if (JS_IsException(result)) {
        JS_FreeValue(ctx, detail);
        return result;
    }
    JS_SetPropertyStr(ctx, result, "name", JS_DupValue(ctx, name));
    JS_SetPropertyStr(ctx, result, "entryType", JS_DupValue(ctx, type));
    JS_SetPropertyStr(ctx, result, "startTime", JS_NewFloat64(ctx, start));
    JS_SetPropertyStr(ctx, result, "duration", JS_NewFloat64(ctx, duration));
    JS_SetPropertyStr(ctx, result, "detail", JS_IsUndefined(detail) ? JS_NULL : detail);
    return result;
}

static JSValue mark(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int magic,
                    JSValueConst *shared)
{
    JSValueConst options = argc > 1 ? argv[1] : JS_UNDEFINED;
    double time = now(ctx, shared);
    const char *text;
    JSAtom name;

    if (read_time(ctx, shared, option(ctx, options, "startTime"), &time) || !(text = JS_ToCString(ctx, argv[0])))
        return JS_EXCEPTION;
    strprof_mark(strprof_start(NULL), text);
    name = JS_NewAtom(ctx, text);
    JS_FreeCString(ctx, text);
    JS_SetProperty(ctx, shared[TIMES], name, JS_NewFloat64(ctx, time));
    JS_FreeAtom(ctx, name);
    return entry(ctx, argv[0], shared[MARK_TYPE], time, 0, options);
}

static JSValue measure(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int magic,
                       JSValueConst *shared)
{
    JSValueConst from = argc > 1 ? argv[1] : JS_UNDEFINED;
    double start = NAN, end = NAN, duration = NAN;

    if (read_time(ctx, shared, JS_IsObject(from) ? option(ctx, from, "start") : JS_DupValue(ctx, from), &start) ||
        read_time(ctx, shared, argc > 2 ? JS_DupValue(ctx, argv[2]) : option(ctx, from, "end"), &end) ||
        read_time(ctx, shared, option(ctx, from, "duration"), &duration))
        return JS_EXCEPTION;
    if (isnan(end))
        end = isnan(start + duration) ? now(ctx, shared) : start + duration;
    if (isnan(start))
        start = isnan(duration) ? 0 : end - duration;
    return entry(ctx, argv[0], shared[MEASURE_TYPE], start, end - start, from);
}

static JSValue clear_marks(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int magic,
                           JSValueConst *shared)
{
    JSPropertyEnum *names;
    uint32_t count, i;

    if (argc > 0 && !JS_IsUndefined(argv[0])) {
        JSAtom name = JS_ValueToAtom(ctx, argv[0]);
        if (name == JS_ATOM_NULL)
            return JS_EXCEPTION;
        JS_DeleteProperty(ctx, shared[TIMES], name, 0);
        JS_FreeAtom(ctx, name);
        return JS_UNDEFINED;
    }
    if (JS_GetOwnPropertyNames(ctx, &names, &count, shared[TIMES], JS_GPN_STRING_MASK))
        return JS_EXCEPTION;
    for (i = 0; i < count; i++)
        JS_DeleteProperty(ctx, shared[TIMES], names[i].atom, 0);
    JS_FreePropertyEnum(ctx, names, count);
    return JS_UNDEFINED;
}

/* Measures are returned and not kept, so there is nothing to clear. */
static JSValue clear_measures(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv, int magic,
                              JSValueConst *shared)
{
    return JS_UNDEFINED;
}

void strprof_qjs_add_marks(JSContext *ctx)
{
    static const struct {
        const char *name;
        JSCFunctionData *function;
        int length;
    } methods[] = {
        {"mark", mark, 1},
        {"measure", measure, 1},
        {"clearMarks", clear_marks, 0},
        {"clearMeasures", clear_measures, 0},
    };
    JSValue global = JS_GetGlobalObject(ctx);
    JSValue shared[SHARED_COUNT];
    size_t i;

    shared[PERFORMANCE] = JS_GetPropertyStr(ctx, global, "performance");
    shared[NOW] = JS_GetPropertyStr(ctx, shared[PERFORMANCE], "now");
    shared[TIMES] = JS_NewObjectProto(ctx, JS_NULL);
    shared[MARK_TYPE] = JS_NewAtomString(ctx, "mark");
    shared[MEASURE_TYPE] = JS_NewAtomString(ctx, "measure");
    for (i = 0; i < sizeof(methods) / sizeof(*methods); i++) {
        JSValue method = JS_NewCFunctionData2(ctx, methods[i].function, methods[i].name, methods[i].length, 0,
                                              SHARED_COUNT, (JSValueConst *)shared);
        JS_DefinePropertyValueStr(ctx, shared[PERFORMANCE], methods[i].name, method, JS_PROP_C_W_E);
    }
    for (i = 0; i < SHARED_COUNT; i++)
        JS_FreeValue(ctx, shared[i]);
    JS_FreeValue(ctx, global);
}
