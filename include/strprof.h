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

#ifdef __GNUC__
#define STRPROF_INLINE static inline __attribute__((always_inline, unused))
#else
#define STRPROF_INLINE static inline
#endif

/** Records the strings of one thread, or of one runtime. */
typedef struct strprof_profiler strprof_profiler;
/** What a stack source fills. */
typedef struct strprof_stack strprof_stack;
/** A part of one profiler's run. */
typedef struct strprof_stretch strprof_stretch;

/**
 * What a host can test by itself, so that most events cost it no call: see `strprof_set_gate`. The
 * tests are optional, and the profile is the same without them.
 */
typedef struct strprof_gate {
  int64_t left;
  const uint8_t *followed;
  volatile uint8_t time_is_due;
} strprof_gate;

#ifdef STRPROF_ENABLED
/**
 * Whether the next recording call is needed. `length` is the one that goes with its characters, or 0
 * if it has none. It is always true unless the recording is sampled.
 */
STRPROF_INLINE bool strprof_is_chosen(strprof_gate *gate, size_t length) { return (gate->left -= (int64_t)length + 48) < 0; }
/** What `strprof_is_chosen` will say next, for a host that first has to work out an origin. */
STRPROF_INLINE bool strprof_will_be_chosen(const strprof_gate *gate, size_t length) { return gate->left < (int64_t)length + 48; }
/**
 * Whether the free or the move of a block is to be recorded. If so, an append to it and a slice of it
 * are too, without asking `strprof_is_chosen`.
 */
STRPROF_INLINE bool strprof_is_followed(const strprof_gate *gate, size_t id) { return gate->followed[(id >> 4) & 0xfffff] != 0; }
#endif

/**
 * The version of this header's functions and structs.
 */
#define STRPROF_ABI 3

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
 * No more is known, or only that it was parsed out of the string `parent`, of `length` units.
 */
#define STRPROF_ORIGIN_COPY 0

/**
 * A concatenation copied its operands. `length` is that of the first.
 */
#define STRPROF_ORIGIN_CONCAT 1

/**
 * It was copied out of a string of `length` units.
 */
#define STRPROF_ORIGIN_SUBSTRING 2

/**
 * A concatenation that made a rope copied into this leaf of it.
 */
#define STRPROF_ORIGIN_LEAF 3

/**
 * The rope `parent` was flattened. `length` is its depth.
 */
#define STRPROF_ORIGIN_FLATTEN 4

/**
 * It starts at `position` in the string `parent`, of `length` units. Its characters are null.
 */
#define STRPROF_ORIGIN_SLICE 5

/**
 * It is no string of the script's, but a copy of one in another encoding.
 */
#define STRPROF_ORIGIN_CONVERSION 6

/**
 * Columns count UTF-16 code units.
 */
#define STRPROF_COLUMNS_UTF16 0

/**
 * Columns count bytes of UTF-8.
 */
#define STRPROF_COLUMNS_BYTES 1

/**
 * Columns count code points.
 */
#define STRPROF_COLUMNS_CODE_POINTS 2

/**
 * For `strprof_new_with`: track live bytes.
 */
#define STRPROF_TRACK_LIVE 1

/**
 * For `strprof_new_with`: track duplicates.
 */
#define STRPROF_TRACK_DUPLICATES 2

/**
 * For `strprof_new_with`: record only the samples.
 */
#define STRPROF_TRACK_SAMPLES 4

/**
 * For `strprof_print`: every row.
 */
#define STRPROF_PRINT_ALL 1

/**
 * For `strprof_print`: the layout advice in place of the report.
 */
#define STRPROF_PRINT_ADVICE 2

/**
 * How a string came about. Leave at 0 what is not known. Lengths are in UTF-16 code units.
 */
typedef struct strprof_origin {
  /**
   * One of `STRPROF_ORIGIN_*`.
   */
  uint32_t kind;
  /**
   * For a flatten: below 0 if the rope's left side was the deeper, above 0 if its right.
   */
  int32_t lean;
  /**
   * See `STRPROF_ORIGIN_*`.
   */
  size_t length;
  /**
   * Where a slice starts in its parent. For a copy: its cause, as given to `strprof_name_cause`, or 0.
   */
  size_t position;
  /**
   * The id of a slice's parent, of the rope that was flattened, or of the string that a substring
   * or a copy is a piece of.
   */
  size_t parent;
} strprof_origin;

/**
 * Pushes the script's frames, innermost first. It is called from within a recording call, and may
 * itself record.
 */
typedef void (*strprof_stack_source)(strprof_stack *stack, void *data);

/**
 * The place being run, and that at which its function starts. All count from 1, and 0 is none.
 */
typedef struct strprof_position {
  uint32_t line;
  uint32_t column;
  uint32_t function_line;
  uint32_t function_column;
} strprof_position;

/**
 * Pushes one frame with `strprof_stack_push`.
 */
typedef void (*strprof_describe_frame)(strprof_stack *stack, void *data);

/**
 * Returns the number of references to the live string `id`.
 */
typedef size_t (*strprof_reference_counter)(size_t id, void *data);

/**
 * Returns the bytes of the engine's whole heap.
 */
typedef size_t (*strprof_heap_meter)(void *data);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Whether this library serves a header of the version `abi`. If not, it says so once. The header has
 * each function that gives a profiler ask this first.
 */
bool strprof_serves(uint32_t abi);

/**
 * Puts a frame of the host's outside the stacks of this thread's runtimes, until `strprof_pop_frame`.
 * With a null `file` it is a label.
 */
void strprof_push_frame(const char *function,
                        const char *file,
                        uint32_t line);

/**
 * Takes the last of those away.
 */
void strprof_pop_frame(void);

/**
 * Gives the name `file` to the scripts that this thread compiles from now on, where the host has given
 * the engine only one like `<input>`. Null ends that. The name is copied.
 */
void strprof_name_scripts(const char *file);

/**
 * For an engine's hooks: that name, which lasts, or null.
 */
const char *strprof_script_name(void);

/**
 * For a host that wants only some of its runtimes profiled. From the first call on, `strprof_open`
 * gives null unless its thread has last called this with `true`.
 */
void strprof_choose_runtimes(bool is_chosen);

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
 * Records a new string with all that is known of it, and counts what `origin` names. `id` is what
 * it is later freed by, such as its address, and `size` its bytes as the allocator counts them.
 * Each of the three may be 0. A size without an id says that the block is not kept.
 */
void strprof_record_new_latin1(strprof_profiler *profiler,
                               const uint8_t *chars,
                               size_t length,
                               size_t id,
                               size_t size,
                               const struct strprof_origin *origin);

/**
 * The same for two bytes per unit.
 */
void strprof_record_new_utf16(strprof_profiler *profiler,
                              const uint16_t *chars,
                              size_t length,
                              size_t id,
                              size_t size,
                              const struct strprof_origin *origin);

/**
 * The same for `bytes` bytes of UTF-8.
 */
void strprof_record_new_utf8(strprof_profiler *profiler,
                             const char *chars,
                             size_t bytes,
                             size_t id,
                             size_t size,
                             const struct strprof_origin *origin);

/**
 * The same for an engine to which a code point beyond U+FFFF is one unit, and not two.
 */
void strprof_record_new_code_points(strprof_profiler *profiler,
                                    const char *chars,
                                    size_t bytes,
                                    size_t id,
                                    size_t size,
                                    const struct strprof_origin *origin);

/**
 * Records a concatenation of operands of these lengths, in UTF-16 code units. `kind` is one of
 * `STRPROF_CONCAT_*`; any other value counts as unknown. A buffer concatenation is the cause of the
 * next string.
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
 * Records a concatenation that appended in place. The block's characters then take `bytes`.
 */
void strprof_record_append(strprof_profiler *profiler,
                           size_t left,
                           size_t right,
                           size_t bytes,
                           size_t id,
                           size_t size);

/**
 * Records a new node of a rope, one made by rebalancing too.
 */
void strprof_record_node(strprof_profiler *profiler, size_t id, size_t size);

/**
 * Records that a concatenation of the ids `left` and `right` gave the rope whose top node is `id`.
 */
void strprof_record_rope(strprof_profiler *profiler, size_t id, size_t left, size_t right);

/**
 * Records the depths of the operands of a concatenation that makes a rope. A flat string's is 0.
 */
void strprof_record_rope_depths(strprof_profiler *profiler, size_t left, size_t right);

/**
 * Names a cause of the engine's own, from 1 to 15, for the `position` of an origin of the kind
 * `STRPROF_ORIGIN_COPY`. The name for 0 is that of any other string of one unit.
 */
void strprof_name_cause(strprof_profiler *profiler, uint8_t number, const char *cause);

/**
 * Records a look-up in the table of interned strings.
 */
void strprof_record_lookup(strprof_profiler *profiler, size_t hashed_bytes, bool found);

/**
 * Records a hash of a script's text, so that a report can show its code and follow its source map.
 * `columns` is one of `STRPROF_COLUMNS_*`.
 */
void strprof_record_script(strprof_profiler *profiler,
                           const char *file,
                           const char *text,
                           size_t bytes,
                           uint32_t columns);

/**
 * A byte that is not 0 while a sample of time is due. It lasts as long as the profiler or
 * its gate, and is never null. Read it atomically, or as `volatile`.
 */
const uint8_t *strprof_time_flag(strprof_profiler *profiler);

/**
 * No sample of time will be due for this many microseconds, so a loop can go that long without a poll.
 * It reads the clock.
 */
uint32_t strprof_time_until_due(strprof_profiler *profiler);

/**
 * Takes a sample of CPU time, if one is due. Call it at each call, return and loop of the script at
 * which `strprof_time_flag` is set.
 */
void strprof_poll_time(strprof_profiler *profiler);

/**
 * The same just after a concatenation or a flatten has copied 1,024 units or more, and before that is
 * recorded. The sample is then of the copying, which tells what a cure would save.
 */
void strprof_poll_copy(strprof_profiler *profiler);

/**
 * Call it just before an operator that may make a string, if `strprof_time_flag` is set. An operator
 * has no return, so its time would otherwise go to the next loop or call.
 */
void strprof_begin_operator(strprof_profiler *profiler);

/**
 * Call it just after the operator, if the flag is set by then. It takes a sample of CPU time, if one
 * fell due in the operator.
 */
void strprof_end_operator(strprof_profiler *profiler);

/**
 * States the bytes of a string's block besides its characters and slack, and the multiple to which
 * the allocator rounds sizes up.
 */
void strprof_set_layout(strprof_profiler *profiler, size_t header, size_t align);

/**
 * States the bytes that follow the characters of a string of one byte a unit, such as a NUL.
 */
void strprof_set_terminator(strprof_profiler *profiler, size_t bytes);

/**
 * States the length from which concatenations make ropes. Copying below it is no finding.
 */
void strprof_set_rope_threshold(strprof_profiler *profiler, size_t length);

/**
 * Whether every block is followed. If not, a host may skip `strprof_record_rope` and
 * `strprof_record_lookup`.
 */
bool strprof_tracks_lifetimes(strprof_profiler *profiler);

/**
 * Records that a collector has moved a block whose id is its address.
 */
void strprof_record_moved(strprof_profiler *profiler, size_t from, size_t to);

/**
 * Records that a collection of the whole heap has ended, after its frees and moves. From the first
 * such call on, peaks and growth are of what survived. It also does what `strprof_forget_frames` does.
 */
void strprof_record_collected(strprof_profiler *profiler);

/**
 * Records that a block is being freed: a slice, before its parent is released. Any thread may call
 * it. An id that was never given is ignored.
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
 * Stops recording this thread's new strings, until `strprof_resume`.
 */
void strprof_pause(strprof_profiler *profiler);

/**
 * Starts recording again.
 */
void strprof_resume(strprof_profiler *profiler);

/**
 * Fills `gate`, and keeps it up to date from then on. It must stay where it is until the profiler
 * is freed, its thread ends if it is one from `strprof_start`, or this is called with another gate
 * or with null. The gate of a null profiler lets nothing through.
 */
void strprof_set_gate(strprof_profiler *profiler, strprof_gate *gate);

/**
 * A private profiler, owned by the calling thread. It prints and writes nothing by itself.
 */
strprof_profiler *strprof_new(void);

/**
 * The same, with a mean gap between stack samples and any of `STRPROF_TRACK_*`.
 */
strprof_profiler *strprof_new_with(uint64_t sample_bytes, uint32_t track);

/**
 * Calls `strprof_start`, and adds a runtime to the process-wide profile. Its profiler records on
 * whichever thread runs it, and keeps its callbacks, findings, live bytes and duplicates when it
 * moves. Free it after the runtime's last string. Returns null when `STRPROF=off`.
 */
strprof_profiler *strprof_open(const char *engine);

/**
 * Frees a private profiler, or a runtime's. On one from `strprof_start` it does nothing.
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
 * Writes the profile file: the whole process's, unless the profiler is private. Returns 0, or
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
 * Says that the run is no success, though it goes on, so that `strprof check` passes no budget on
 * it. An exit status other than 0 says the same by itself, with glibc.
 */
void strprof_fail(const char *reason);

/**
 * Starts a stretch of this thread's run. End it before the profiler is freed.
 */
strprof_stretch *strprof_stretch_begin(strprof_profiler *profiler);

/**
 * Writes the profile of just the stretch, and frees it. Returns as `strprof_save` does.
 */
int strprof_stretch_end(strprof_stretch *stretch, const char *path);

/**
 * Gives the profiler a way to read the script's stack. Null removes it. Any thread may set any
 * callback, and once that returns, the one before is not called again.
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
 * The same with columns.
 */
bool strprof_stack_push_at(strprof_stack *stack,
                           const char *function,
                           size_t function_bytes,
                           const char *file,
                           size_t file_bytes,
                           const struct strprof_position *position);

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

/**
 * Gives the profiler a way to read the size of the engine's whole heap. It may be asked at each sample, so must be quick.
 */
void strprof_set_heap_meter(strprof_profiler *profiler,
                            strprof_heap_meter meter,
                            void *data);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#define strprof_start(...) (strprof_serves(STRPROF_ABI) ? (strprof_start)(__VA_ARGS__) : NULL)
#define strprof_open(...) (strprof_serves(STRPROF_ABI) ? (strprof_open)(__VA_ARGS__) : NULL)
#define strprof_new_with(...) (strprof_serves(STRPROF_ABI) ? (strprof_new_with)(__VA_ARGS__) : NULL)
#define strprof_new() (strprof_serves(STRPROF_ABI) ? (strprof_new)() : NULL)

/* STRPROF_ONLY is for declarations and statements that only the profiler needs. */
#ifdef STRPROF_ENABLED
#define STRPROF_ONLY(...) __VA_ARGS__
#define STRPROF_IS_CHOSEN(...) strprof_is_chosen(__VA_ARGS__)
#define STRPROF_WILL_BE_CHOSEN(...) strprof_will_be_chosen(__VA_ARGS__)
#define STRPROF_IS_FOLLOWED(...) strprof_is_followed(__VA_ARGS__)
#define STRPROF_SERVES(...) strprof_serves(__VA_ARGS__)
#define STRPROF_PUSH_FRAME(...) strprof_push_frame(__VA_ARGS__)
#define STRPROF_POP_FRAME(...) strprof_pop_frame(__VA_ARGS__)
#define STRPROF_NAME_SCRIPTS(...) strprof_name_scripts(__VA_ARGS__)
#define STRPROF_SCRIPT_NAME(...) strprof_script_name(__VA_ARGS__)
#define STRPROF_CHOOSE_RUNTIMES(...) strprof_choose_runtimes(__VA_ARGS__)
#define STRPROF_RECORD_LATIN1(...) strprof_record_latin1(__VA_ARGS__)
#define STRPROF_RECORD_UTF16(...) strprof_record_utf16(__VA_ARGS__)
#define STRPROF_RECORD_UTF8(...) strprof_record_utf8(__VA_ARGS__)
#define STRPROF_RECORD_UNSCANNED(...) strprof_record_unscanned(__VA_ARGS__)
#define STRPROF_RECORD_NEW_LATIN1(...) strprof_record_new_latin1(__VA_ARGS__)
#define STRPROF_RECORD_NEW_UTF16(...) strprof_record_new_utf16(__VA_ARGS__)
#define STRPROF_RECORD_NEW_UTF8(...) strprof_record_new_utf8(__VA_ARGS__)
#define STRPROF_RECORD_NEW_CODE_POINTS(...) strprof_record_new_code_points(__VA_ARGS__)
#define STRPROF_RECORD_CONCAT(...) strprof_record_concat(__VA_ARGS__)
#define STRPROF_RECORD_EMPTY_REQUEST(...) strprof_record_empty_request(__VA_ARGS__)
#define STRPROF_RECORD_SINGLE_CHAR_REQUEST(...) strprof_record_single_char_request(__VA_ARGS__)
#define STRPROF_RECORD_APPEND(...) strprof_record_append(__VA_ARGS__)
#define STRPROF_RECORD_NODE(...) strprof_record_node(__VA_ARGS__)
#define STRPROF_RECORD_ROPE(...) strprof_record_rope(__VA_ARGS__)
#define STRPROF_RECORD_ROPE_DEPTHS(...) strprof_record_rope_depths(__VA_ARGS__)
#define STRPROF_NAME_CAUSE(...) strprof_name_cause(__VA_ARGS__)
#define STRPROF_RECORD_LOOKUP(...) strprof_record_lookup(__VA_ARGS__)
#define STRPROF_RECORD_SCRIPT(...) strprof_record_script(__VA_ARGS__)
#define STRPROF_TIME_FLAG(...) strprof_time_flag(__VA_ARGS__)
#define STRPROF_TIME_UNTIL_DUE(...) strprof_time_until_due(__VA_ARGS__)
#define STRPROF_POLL_TIME(...) strprof_poll_time(__VA_ARGS__)
#define STRPROF_POLL_COPY(...) strprof_poll_copy(__VA_ARGS__)
#define STRPROF_BEGIN_OPERATOR(...) strprof_begin_operator(__VA_ARGS__)
#define STRPROF_END_OPERATOR(...) strprof_end_operator(__VA_ARGS__)
#define STRPROF_SET_LAYOUT(...) strprof_set_layout(__VA_ARGS__)
#define STRPROF_SET_TERMINATOR(...) strprof_set_terminator(__VA_ARGS__)
#define STRPROF_SET_ROPE_THRESHOLD(...) strprof_set_rope_threshold(__VA_ARGS__)
#define STRPROF_TRACKS_LIFETIMES(...) strprof_tracks_lifetimes(__VA_ARGS__)
#define STRPROF_RECORD_MOVED(...) strprof_record_moved(__VA_ARGS__)
#define STRPROF_RECORD_COLLECTED(...) strprof_record_collected(__VA_ARGS__)
#define STRPROF_RECORD_FREED(...) strprof_record_freed(__VA_ARGS__)
#define STRPROF_RECORD_SCRIPT_END(...) strprof_record_script_end(__VA_ARGS__)
#define STRPROF_MARK(...) strprof_mark(__VA_ARGS__)
#define STRPROF_PAUSE(...) strprof_pause(__VA_ARGS__)
#define STRPROF_RESUME(...) strprof_resume(__VA_ARGS__)
#define STRPROF_SET_GATE(...) strprof_set_gate(__VA_ARGS__)
#define STRPROF_NEW(...) strprof_new(__VA_ARGS__)
#define STRPROF_NEW_WITH(...) strprof_new_with(__VA_ARGS__)
#define STRPROF_OPEN(...) strprof_open(__VA_ARGS__)
#define STRPROF_FREE(...) strprof_free(__VA_ARGS__)
#define STRPROF_SET(...) strprof_set(__VA_ARGS__)
#define STRPROF_START(...) strprof_start(__VA_ARGS__)
#define STRPROF_RELEASE(...) strprof_release(__VA_ARGS__)
#define STRPROF_CLAIM(...) strprof_claim(__VA_ARGS__)
#define STRPROF_SAVE(...) strprof_save(__VA_ARGS__)
#define STRPROF_PRINT(...) strprof_print(__VA_ARGS__)
#define STRPROF_DUMP(...) strprof_dump(__VA_ARGS__)
#define STRPROF_FINISH(...) strprof_finish(__VA_ARGS__)
#define STRPROF_FAIL(...) strprof_fail(__VA_ARGS__)
#define STRPROF_STRETCH_BEGIN(...) strprof_stretch_begin(__VA_ARGS__)
#define STRPROF_STRETCH_END(...) strprof_stretch_end(__VA_ARGS__)
#define STRPROF_SET_STACK_SOURCE(...) strprof_set_stack_source(__VA_ARGS__)
#define STRPROF_STACK_PUSH(...) strprof_stack_push(__VA_ARGS__)
#define STRPROF_STACK_PUSH_AT(...) strprof_stack_push_at(__VA_ARGS__)
#define STRPROF_STACK_PUSH_CACHED(...) strprof_stack_push_cached(__VA_ARGS__)
#define STRPROF_FORGET_FRAMES(...) strprof_forget_frames(__VA_ARGS__)
#define STRPROF_SET_REFERENCE_COUNTER(...) strprof_set_reference_counter(__VA_ARGS__)
#define STRPROF_SET_HEAP_METER(...) strprof_set_heap_meter(__VA_ARGS__)
#else
#define STRPROF_ONLY(...)
STRPROF_INLINE bool strprof_no_bool(void) { return 0; }
STRPROF_INLINE const char * strprof_no_name(void) { return 0; }
STRPROF_INLINE const uint8_t * strprof_no_flag(void) { return (const uint8_t *)""; }
STRPROF_INLINE int strprof_no_int(void) { return 0; }
STRPROF_INLINE strprof_profiler * strprof_no_profiler(void) { return 0; }
STRPROF_INLINE strprof_stretch * strprof_no_stretch(void) { return 0; }
STRPROF_INLINE uint32_t strprof_no_uint32_t(void) { return 0; }
#define STRPROF_IS_CHOSEN(...) strprof_no_bool()
#define STRPROF_WILL_BE_CHOSEN(...) strprof_no_bool()
#define STRPROF_IS_FOLLOWED(...) strprof_no_bool()
#define STRPROF_SERVES(...) strprof_no_bool()
#define STRPROF_PUSH_FRAME(...) ((void)0)
#define STRPROF_POP_FRAME(...) ((void)0)
#define STRPROF_NAME_SCRIPTS(...) ((void)0)
#define STRPROF_SCRIPT_NAME(...) strprof_no_name()
#define STRPROF_CHOOSE_RUNTIMES(...) ((void)0)
#define STRPROF_RECORD_LATIN1(...) ((void)0)
#define STRPROF_RECORD_UTF16(...) ((void)0)
#define STRPROF_RECORD_UTF8(...) ((void)0)
#define STRPROF_RECORD_UNSCANNED(...) ((void)0)
#define STRPROF_RECORD_NEW_LATIN1(...) ((void)0)
#define STRPROF_RECORD_NEW_UTF16(...) ((void)0)
#define STRPROF_RECORD_NEW_UTF8(...) ((void)0)
#define STRPROF_RECORD_NEW_CODE_POINTS(...) ((void)0)
#define STRPROF_RECORD_CONCAT(...) ((void)0)
#define STRPROF_RECORD_EMPTY_REQUEST(...) ((void)0)
#define STRPROF_RECORD_SINGLE_CHAR_REQUEST(...) ((void)0)
#define STRPROF_RECORD_APPEND(...) ((void)0)
#define STRPROF_RECORD_NODE(...) ((void)0)
#define STRPROF_RECORD_ROPE(...) ((void)0)
#define STRPROF_RECORD_ROPE_DEPTHS(...) ((void)0)
#define STRPROF_NAME_CAUSE(...) ((void)0)
#define STRPROF_RECORD_LOOKUP(...) ((void)0)
#define STRPROF_RECORD_SCRIPT(...) ((void)0)
#define STRPROF_TIME_FLAG(...) strprof_no_flag()
#define STRPROF_TIME_UNTIL_DUE(...) strprof_no_uint32_t()
#define STRPROF_POLL_TIME(...) ((void)0)
#define STRPROF_POLL_COPY(...) ((void)0)
#define STRPROF_BEGIN_OPERATOR(...) ((void)0)
#define STRPROF_END_OPERATOR(...) ((void)0)
#define STRPROF_SET_LAYOUT(...) ((void)0)
#define STRPROF_SET_TERMINATOR(...) ((void)0)
#define STRPROF_SET_ROPE_THRESHOLD(...) ((void)0)
#define STRPROF_TRACKS_LIFETIMES(...) strprof_no_bool()
#define STRPROF_RECORD_MOVED(...) ((void)0)
#define STRPROF_RECORD_COLLECTED(...) ((void)0)
#define STRPROF_RECORD_FREED(...) ((void)0)
#define STRPROF_RECORD_SCRIPT_END(...) ((void)0)
#define STRPROF_MARK(...) ((void)0)
#define STRPROF_PAUSE(...) ((void)0)
#define STRPROF_RESUME(...) ((void)0)
#define STRPROF_SET_GATE(...) ((void)0)
#define STRPROF_NEW(...) strprof_no_profiler()
#define STRPROF_NEW_WITH(...) strprof_no_profiler()
#define STRPROF_OPEN(...) strprof_no_profiler()
#define STRPROF_FREE(...) ((void)0)
#define STRPROF_SET(...) strprof_no_int()
#define STRPROF_START(...) strprof_no_profiler()
#define STRPROF_RELEASE(...) strprof_no_bool()
#define STRPROF_CLAIM(...) strprof_no_bool()
#define STRPROF_SAVE(...) strprof_no_int()
#define STRPROF_PRINT(...) ((void)0)
#define STRPROF_DUMP(...) ((void)0)
#define STRPROF_FINISH(...) ((void)0)
#define STRPROF_FAIL(...) ((void)0)
#define STRPROF_STRETCH_BEGIN(...) strprof_no_stretch()
#define STRPROF_STRETCH_END(...) strprof_no_int()
#define STRPROF_SET_STACK_SOURCE(...) ((void)0)
#define STRPROF_STACK_PUSH(...) strprof_no_bool()
#define STRPROF_STACK_PUSH_AT(...) strprof_no_bool()
#define STRPROF_STACK_PUSH_CACHED(...) strprof_no_bool()
#define STRPROF_FORGET_FRAMES(...) ((void)0)
#define STRPROF_SET_REFERENCE_COUNTER(...) ((void)0)
#define STRPROF_SET_HEAP_METER(...) ((void)0)
#endif

#endif  /* STRPROF_H */
