/*
 * strprof: a string profiler for JavaScript engines and other runtimes. MIT licence.
 * Generated from src/capi; do not edit.
 *
 * A null profiler makes a call do nothing. Any other pointer is null or valid for the length given.
 * Each function has a macro of the same name in capitals. Unless STRPROF_ENABLED is defined, the
 * macros evaluate no argument and refer to no symbol, so a normal build links nothing.
 */

#ifndef STRPROF_H
#define STRPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Records the strings of one thread. */
typedef struct strprof_profiler strprof_profiler;
/** What a stack source fills. */
typedef struct strprof_stack strprof_stack;
/** A part of one profiler's run. */
typedef struct strprof_stretch strprof_stretch;

/**
 * The kind is not known, or nothing was made because an operand was empty.
 */
#define STRPROF_CONCAT_UNKNOWN 0

/**
 * Appended in place or to a builder.
 */
#define STRPROF_CONCAT_COMPOUND 1

/**
 * A rope node.
 */
#define STRPROF_CONCAT_TREE 2

/**
 * Both sides were copied to a new flat string.
 */
#define STRPROF_CONCAT_BUFFER 3

/**
 * For `strprof_new_with`: track live bytes.
 */
#define STRPROF_TRACK_LIVE 1

/**
 * For `strprof_new_with`: track duplicates.
 */
#define STRPROF_TRACK_DUPLICATES 2

/**
 * For `strprof_print`: every row.
 */
#define STRPROF_PRINT_ALL 1

/**
 * For `strprof_print`: the layout advice in place of the report.
 */
#define STRPROF_PRINT_ADVICE 2

/**
 * Pushes the script's frames, innermost first. It is called on the owner's thread, from within a
 * recording call, and may itself record.
 */
typedef void (*strprof_stack_source)(strprof_stack *stack, void *data);

/**
 * Pushes one frame with `strprof_stack_push`.
 */
typedef void (*strprof_describe_frame)(strprof_stack *stack, void *data);

/**
 * Returns the number of references to the live string `id`. It is called on the owner's thread.
 */
typedef size_t (*strprof_reference_counter)(size_t id, void *data);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Records a new string of one byte per unit. Null `chars` record it as unscanned.
 */
void strprof_record_latin1(strprof_profiler *profiler, const uint8_t *chars, size_t length);

/**
 * Records a new string of two bytes per unit. Null `chars` record it as unscanned.
 */
void strprof_record_utf16(strprof_profiler *profiler, const uint16_t *chars, size_t length);

/**
 * Records a new string of `bytes` bytes of UTF-8. Any bytes will do, WTF-8 included.
 */
void strprof_record_utf8(strprof_profiler *profiler, const char *chars, size_t bytes);

/**
 * Records a new string that owns no characters, such as a slice.
 */
void strprof_record_unscanned(strprof_profiler *profiler, size_t length);

/**
 * Records a concatenation, just before the string that it makes, if any. `kind` is one of
 * `STRPROF_CONCAT_*`; any other value counts as unknown.
 */
void strprof_record_concat(strprof_profiler *profiler, size_t left, size_t right, uint32_t kind);

/**
 * Records a request for the empty string.
 */
void strprof_record_empty_request(strprof_profiler *profiler);

/**
 * Records a request for a one-character string.
 */
void strprof_record_single_char_request(strprof_profiler *profiler);

/**
 * Records that a rope was flattened, just before the string that this makes.
 */
void strprof_record_flatten(strprof_profiler *profiler, size_t length, size_t depth);

/**
 * Records that a slice was taken. Record the slice itself as an unscanned string.
 */
void strprof_record_slice(strprof_profiler *profiler, size_t length, size_t parent_length);

/**
 * Records that a substring was copied and not sliced.
 */
void strprof_record_substring(strprof_profiler *profiler, size_t length, size_t parent_length);

/**
 * Says that the next string is a rope's leaf, made by the concatenation just recorded.
 */
void strprof_record_rope_leaf(strprof_profiler *profiler);

/**
 * Says that `units` of the next string come from an earlier string. `source` is any address within
 * that string's characters; it is compared and never read.
 */
void strprof_record_copy(strprof_profiler *profiler, const void *source, size_t units);

/**
 * States the length from which concatenations make ropes. Copying below it is no finding.
 */
void strprof_set_rope_threshold(strprof_profiler *profiler, size_t length);

/**
 * Whether the settings ask for the five calls below. If not, a host may skip them.
 */
bool strprof_tracks_lifetimes(strprof_profiler *profiler);

/**
 * Gives the string just recorded an id, such as its address, that no other live string has.
 */
void strprof_record_made(strprof_profiler *profiler, size_t id);

/**
 * Records the new length and size of a string that was appended to in place.
 */
void strprof_record_grown(strprof_profiler *profiler, size_t id, size_t length, size_t bytes);

/**
 * Gives the slice just recorded an id, and names the string to which it holds a reference.
 */
void strprof_record_sliced(strprof_profiler *profiler, size_t id, size_t parent);

/**
 * Records that a string is being freed: a slice, before its parent is released. An id that was
 * never given is ignored.
 */
void strprof_record_freed(strprof_profiler *profiler, size_t id);

/**
 * Records that the script is over and the engine is about to be torn down.
 */
void strprof_record_script_end(strprof_profiler *profiler);

/**
 * Ends this thread's current phase and starts one of this name.
 */
void strprof_mark(strprof_profiler *profiler, const char *phase);

/**
 * Stops recording new strings, until `strprof_resume`.
 */
void strprof_pause(strprof_profiler *profiler);

/**
 * Starts recording again.
 */
void strprof_resume(strprof_profiler *profiler);

/**
 * A private profiler, owned by the calling thread. It prints and writes nothing by itself.
 */
strprof_profiler *strprof_new(void);

/**
 * The same, with a mean gap between stack samples and any of `STRPROF_TRACK_*`.
 */
strprof_profiler *strprof_new_with(uint64_t sample_bytes, uint32_t track);

/**
 * Frees a private profiler. On one from `strprof_start` it does nothing.
 */
void strprof_free(strprof_profiler *profiler);

/**
 * Changes a setting of the process-wide profile, as its environment variable would. Call it before
 * `strprof_start`. Returns 0, or says on standard error what is wrong.
 */
int strprof_set(const char *variable, const char *value);

/**
 * Attaches the calling thread to the process-wide profile, which is dumped at exit. Each thread
 * that runs scripts calls it. Returns null when `STRPROF=off`.
 */
strprof_profiler *strprof_start(const char *engine);

/**
 * Gives up ownership, for another thread to claim. Returns false if the caller is not the owner.
 */
bool strprof_release(strprof_profiler *profiler);

/**
 * Makes the calling thread the owner. Returns false if there is one already.
 */
bool strprof_claim(strprof_profiler *profiler);

/**
 * Writes the profile file: the whole process's, for a profiler from `strprof_start`. Returns 0, or
 * says on standard error what went wrong. With a null profiler it only fails.
 */
int strprof_save(const strprof_profiler *profiler, const char *path);

/**
 * Prints the report of the same profile on standard error. `flags` are any of `STRPROF_PRINT_*`.
 */
void strprof_print(const strprof_profiler *profiler, uint32_t flags);

/**
 * Saves the process-wide profile and prints its report now. The dump at exit still comes.
 */
void strprof_dump(void);

/**
 * Makes the last dump now, for a host that is about to skip its exit handlers. `interrupted_by`
 * names what cut the run short, or is null. It must not be called from a signal handler.
 */
void strprof_finish(const char *interrupted_by);

/**
 * Starts a stretch of this thread's run. End it before the profiler is freed.
 */
strprof_stretch *strprof_stretch_begin(strprof_profiler *profiler);

/**
 * Writes the profile of just the stretch, and frees it. Returns as `strprof_save` does.
 */
int strprof_stretch_end(strprof_stretch *stretch, const char *path);

/**
 * Gives the profiler a way to read the script's stack. Null removes it.
 */
void strprof_set_stack_source(strprof_profiler *profiler, strprof_stack_source source, void *data);

/**
 * Adds the next frame outwards. The names are UTF-8 and are copied. A builtin has no file.
 * `function_line` is the line on which the function starts. Returns whether more frames are wanted.
 */
bool strprof_stack_push(strprof_stack *stack,
                        const char *function,
                        size_t function_bytes,
                        const char *file,
                        size_t file_bytes,
                        uint32_t line,
                        uint32_t function_line);

/**
 * Adds the frame that `function` and `position` stand for, and calls `describe` only if they are
 * new. Returns whether more frames are wanted.
 */
bool strprof_stack_push_cached(strprof_stack *stack,
                               size_t function,
                               uint32_t position,
                               strprof_describe_frame describe,
                               void *data);

/**
 * Says that what was given to `strprof_stack_push_cached` may now mean other frames. Call it when
 * a function is freed.
 */
void strprof_forget_frames(strprof_profiler *profiler);

/**
 * Gives the profiler a way to count a string's references, to find those that only slices hold.
 */
void strprof_set_reference_counter(strprof_profiler *profiler,
                                   strprof_reference_counter counter,
                                   void *data);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

/* STRPROF_ONLY is for declarations and statements that only the profiler needs. */
#ifdef STRPROF_ENABLED
#define STRPROF_ONLY(...) __VA_ARGS__
#define STRPROF_RECORD_LATIN1(...) strprof_record_latin1(__VA_ARGS__)
#define STRPROF_RECORD_UTF16(...) strprof_record_utf16(__VA_ARGS__)
#define STRPROF_RECORD_UTF8(...) strprof_record_utf8(__VA_ARGS__)
#define STRPROF_RECORD_UNSCANNED(...) strprof_record_unscanned(__VA_ARGS__)
#define STRPROF_RECORD_CONCAT(...) strprof_record_concat(__VA_ARGS__)
#define STRPROF_RECORD_EMPTY_REQUEST(...) strprof_record_empty_request(__VA_ARGS__)
#define STRPROF_RECORD_SINGLE_CHAR_REQUEST(...) strprof_record_single_char_request(__VA_ARGS__)
#define STRPROF_RECORD_FLATTEN(...) strprof_record_flatten(__VA_ARGS__)
#define STRPROF_RECORD_SLICE(...) strprof_record_slice(__VA_ARGS__)
#define STRPROF_RECORD_SUBSTRING(...) strprof_record_substring(__VA_ARGS__)
#define STRPROF_RECORD_ROPE_LEAF(...) strprof_record_rope_leaf(__VA_ARGS__)
#define STRPROF_RECORD_COPY(...) strprof_record_copy(__VA_ARGS__)
#define STRPROF_SET_ROPE_THRESHOLD(...) strprof_set_rope_threshold(__VA_ARGS__)
#define STRPROF_TRACKS_LIFETIMES(...) strprof_tracks_lifetimes(__VA_ARGS__)
#define STRPROF_RECORD_MADE(...) strprof_record_made(__VA_ARGS__)
#define STRPROF_RECORD_GROWN(...) strprof_record_grown(__VA_ARGS__)
#define STRPROF_RECORD_SLICED(...) strprof_record_sliced(__VA_ARGS__)
#define STRPROF_RECORD_FREED(...) strprof_record_freed(__VA_ARGS__)
#define STRPROF_RECORD_SCRIPT_END(...) strprof_record_script_end(__VA_ARGS__)
#define STRPROF_MARK(...) strprof_mark(__VA_ARGS__)
#define STRPROF_PAUSE(...) strprof_pause(__VA_ARGS__)
#define STRPROF_RESUME(...) strprof_resume(__VA_ARGS__)
#define STRPROF_NEW(...) strprof_new(__VA_ARGS__)
#define STRPROF_NEW_WITH(...) strprof_new_with(__VA_ARGS__)
#define STRPROF_FREE(...) strprof_free(__VA_ARGS__)
#define STRPROF_SET(...) strprof_set(__VA_ARGS__)
#define STRPROF_START(...) strprof_start(__VA_ARGS__)
#define STRPROF_RELEASE(...) strprof_release(__VA_ARGS__)
#define STRPROF_CLAIM(...) strprof_claim(__VA_ARGS__)
#define STRPROF_SAVE(...) strprof_save(__VA_ARGS__)
#define STRPROF_PRINT(...) strprof_print(__VA_ARGS__)
#define STRPROF_DUMP(...) strprof_dump(__VA_ARGS__)
#define STRPROF_FINISH(...) strprof_finish(__VA_ARGS__)
#define STRPROF_STRETCH_BEGIN(...) strprof_stretch_begin(__VA_ARGS__)
#define STRPROF_STRETCH_END(...) strprof_stretch_end(__VA_ARGS__)
#define STRPROF_SET_STACK_SOURCE(...) strprof_set_stack_source(__VA_ARGS__)
#define STRPROF_STACK_PUSH(...) strprof_stack_push(__VA_ARGS__)
#define STRPROF_STACK_PUSH_CACHED(...) strprof_stack_push_cached(__VA_ARGS__)
#define STRPROF_FORGET_FRAMES(...) strprof_forget_frames(__VA_ARGS__)
#define STRPROF_SET_REFERENCE_COUNTER(...) strprof_set_reference_counter(__VA_ARGS__)
#else
#define STRPROF_ONLY(...)
#define STRPROF_RECORD_LATIN1(...) ((void)0)
#define STRPROF_RECORD_UTF16(...) ((void)0)
#define STRPROF_RECORD_UTF8(...) ((void)0)
#define STRPROF_RECORD_UNSCANNED(...) ((void)0)
#define STRPROF_RECORD_CONCAT(...) ((void)0)
#define STRPROF_RECORD_EMPTY_REQUEST(...) ((void)0)
#define STRPROF_RECORD_SINGLE_CHAR_REQUEST(...) ((void)0)
#define STRPROF_RECORD_FLATTEN(...) ((void)0)
#define STRPROF_RECORD_SLICE(...) ((void)0)
#define STRPROF_RECORD_SUBSTRING(...) ((void)0)
#define STRPROF_RECORD_ROPE_LEAF(...) ((void)0)
#define STRPROF_RECORD_COPY(...) ((void)0)
#define STRPROF_SET_ROPE_THRESHOLD(...) ((void)0)
#define STRPROF_TRACKS_LIFETIMES(...) ((bool)0)
#define STRPROF_RECORD_MADE(...) ((void)0)
#define STRPROF_RECORD_GROWN(...) ((void)0)
#define STRPROF_RECORD_SLICED(...) ((void)0)
#define STRPROF_RECORD_FREED(...) ((void)0)
#define STRPROF_RECORD_SCRIPT_END(...) ((void)0)
#define STRPROF_MARK(...) ((void)0)
#define STRPROF_PAUSE(...) ((void)0)
#define STRPROF_RESUME(...) ((void)0)
#define STRPROF_NEW(...) ((strprof_profiler *)0)
#define STRPROF_NEW_WITH(...) ((strprof_profiler *)0)
#define STRPROF_FREE(...) ((void)0)
#define STRPROF_SET(...) ((int)0)
#define STRPROF_START(...) ((strprof_profiler *)0)
#define STRPROF_RELEASE(...) ((bool)0)
#define STRPROF_CLAIM(...) ((bool)0)
#define STRPROF_SAVE(...) ((int)0)
#define STRPROF_PRINT(...) ((void)0)
#define STRPROF_DUMP(...) ((void)0)
#define STRPROF_FINISH(...) ((void)0)
#define STRPROF_STRETCH_BEGIN(...) ((strprof_stretch *)0)
#define STRPROF_STRETCH_END(...) ((int)0)
#define STRPROF_SET_STACK_SOURCE(...) ((void)0)
#define STRPROF_STACK_PUSH(...) ((bool)0)
#define STRPROF_STACK_PUSH_CACHED(...) ((bool)0)
#define STRPROF_FORGET_FRAMES(...) ((void)0)
#define STRPROF_SET_REFERENCE_COUNTER(...) ((void)0)
#endif

#endif  /* STRPROF_H */
