/* A host that ends, forks and threads in every way. Its first argument names the scenario. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "strprof.h"

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(99)))

static strprof_profiler *profiler;
static atomic_bool stop;
static uint8_t chars[20000];

static void record(strprof_profiler *to, size_t length, int times)
{
    while (times--)
        strprof_record_latin1(to, chars, length);
}

static pthread_t spawn(void *(*work)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
    return thread;
}

static void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

static void reap(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void wait_for_input(void)
{
    say("ready");
    getchar();
}

static void one_frame(strprof_stack *stack, void *unused)
{
    (void)unused;
    strprof_stack_push(stack, "f", 1, "a.js", 4, 1, 1);
}

static void *record_until_stopped(void *unused)
{
    strprof_profiler *own = strprof_start("host");
    strprof_set_stack_source(own, one_frame, NULL);
    for (size_t i = 0; !stop; i++) {
        record(own, 9000 + i % 50, 1);
        if (i % 64 == 0)
            sched_yield();
    }
    return unused;
}

static void *call_exit(void *unused)
{
    (void)unused;
    exit(7);
}

static void record_late(void)
{
    record(profiler, 6, 1);
}

static pthread_key_t key;

static void record_in_destructor(void *own)
{
    record(own, 2, 1);
}

static void *short_lived(void *unused)
{
    strprof_profiler *own = strprof_start("host");
    record(own, 1, 1);
    pthread_setspecific(key, own);
    return unused;
}

static void *take_over(void *unused)
{
    CHECK(strprof_claim(profiler));
    record(profiler, 6, 1);
    return unused;
}

static void exit_in_source(strprof_stack *stack, void *unused)
{
    (void)stack, (void)unused;
    exit(0);
}

static void exit_in_handler(int signal)
{
    (void)signal;
    exit(0);
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void churn_threads(void)
{
    long settled = 0;
    CHECK(pthread_key_create(&key, record_in_destructor) == 0);
    for (int round = 0; round < 2500; round++) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++)
            threads[i] = spawn(short_lived);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
        settled = round == 100 ? peak_kib() : settled;
    }
    CHECK(peak_kib() - settled < 16 * 1024);
}

static void fork_beside_threads(void)
{
    pthread_t threads[] = {spawn(record_until_stopped), spawn(record_until_stopped)};
    for (int i = 0; i < 1000; i++) {
        pid_t child = fork();
        if (child == 0) {
            record(profiler, 7, 1);
            if (i % 2)
                pthread_join(spawn(short_lived), NULL);
            exit(0);
        }
        reap(child);
    }
    stop = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void use_the_whole_abi(void)
{
    strprof_profiler *own = strprof_new_with(0, STRPROF_TRACK_LIVE | STRPROF_TRACK_DUPLICATES);
    strprof_stretch *stretch;

    record(NULL, 1, 1);
    strprof_mark(own, NULL);
    strprof_free(NULL);
    strprof_free(profiler);
    CHECK(strprof_save(NULL, "x") != 0 && strprof_save(own, NULL) != 0 && strprof_save(own, "no/folder") != 0);
    CHECK(strprof_set("STRPROF_LIVE", "on") != 0 && strprof_tracks_lifetimes(own));
    strprof_record_new_utf8(own, "\xed\xa0\x80\xff\x80", 5, 1, 0, NULL);
    stretch = strprof_stretch_begin(own);
    strprof_record_concat(own, 1, 2, 77);
    strprof_pause(own);
    record(own, 1, 1);
    strprof_resume(own);
    CHECK(strprof_stretch_end(stretch, "stretch.out") == 0 && strprof_save(own, "private.out") == 0);
    CHECK(strprof_save(profiler, "process.out") == 0);
    strprof_print(own, STRPROF_PRINT_ADVICE);
    strprof_free(own);
}

/* Each file gets the lowest free number, which a careless checkpoint would go on writing to. */
static void close_all_again_and_again(void)
{
    struct stat data;
    for (size_t length = 1; length < 100000; length++)
        strprof_record_unscanned(profiler, 20000 + length);
    for (int round = 0; round < 3000; round++) {
        for (int descriptor = 3; descriptor < 64; descriptor++)
            close(descriptor);
        CHECK(open("data", O_WRONLY | O_CREAT | O_APPEND, 0666) == 3);
        record(profiler, 9, 1000);
        usleep(1000);
        CHECK(fstat(3, &data) == 0 && data.st_size == 0);
    }
}

static void exhaust_memory(void)
{
    struct rlimit limit = {1 << 30, 1 << 30};
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    for (size_t size = 1 << 26; size >= 16; size /= 2) {
        void *volatile block;
        do
            block = malloc(size);
        while (block);
    }
    strprof_set_stack_source(profiler, one_frame, NULL);
    for (size_t length = 1; length < 100000; length++)
        strprof_record_new_latin1(profiler, NULL, 20000 + length, length, 64, NULL);
}

static void *start_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    strprof_start("host");
    pthread_testcancel();
    return unused;
}

static size_t save_and_count(size_t id, void *unused)
{
    (void)id, (void)unused;
    CHECK(strprof_save(profiler, "inner.out") == 0);
    return 1;
}

static void slice_a_long_string(void)
{
    strprof_origin slice = {.kind = STRPROF_ORIGIN_SLICE, .length = sizeof(chars), .parent = 1};
    strprof_set_reference_counter(profiler, save_and_count, NULL);
    strprof_record_new_latin1(profiler, chars, sizeof(chars), 1, sizeof(chars), NULL);
    strprof_record_new_latin1(profiler, NULL, 10, 2, 48, &slice);
    strprof_record_script_end(profiler);
}

static void open_runtimes(int together)
{
    static strprof_profiler *runtimes[5000];
    long before = peak_kib();
    for (int i = 0; i < 5000; i++) {
        runtimes[i] = strprof_open("host");
        strprof_set_stack_source(runtimes[i], one_frame, NULL);
        strprof_record_new_latin1(runtimes[i], chars, 7, 1, 40, NULL);
        if (!together)
            strprof_free(runtimes[i]);
    }
    CHECK(peak_kib() - before < (together ? 128 : 16) * 1024);
}

/* Puts itself off for as many rounds of destructors as its value says. */
static void start_in_destructor(void *rounds)
{
    if ((uintptr_t)rounds > 1)
        pthread_setspecific(key, (void *)((uintptr_t)rounds - 1));
    else
        record(strprof_start("host"), 2, 1);
}

static void *set_key(void *rounds)
{
    pthread_setspecific(key, rounds);
    return NULL;
}

static void start_in_each_round_of_destructors(void)
{
    CHECK(pthread_key_create(&key, start_in_destructor) == 0);
    for (uintptr_t rounds = 1; rounds <= 4; rounds++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, set_key, (void *)rounds) == 0 && pthread_join(thread, NULL) == 0);
    }
}

static void die_of_unusual_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_close_range, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_unshare, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
}

static size_t must_not_be_called(void *unused)
{
    (void)unused;
    _exit(98);
}

static void remove_source(strprof_stack *stack, void *unused)
{
    static int calls;
    (void)stack;
    CHECK(++calls == 1);
    strprof_set_stack_source(profiler, NULL, unused);
}

static void *remove_meter(void *unused)
{
    strprof_set_heap_meter(profiler, NULL, NULL);
    return unused;
}

/* A host frees a callback's data once it has removed it, so that must never be ignored. */
static void remove_callbacks(void)
{
    strprof_set_stack_source(profiler, remove_source, NULL);
    record(profiler, 1, 2);
    strprof_set_heap_meter(profiler, must_not_be_called, NULL);
    pthread_join(spawn(remove_meter), NULL);
    strprof_record_new_latin1(profiler, chars, 9000, 1, 9040, NULL);
}

static long long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static void no_frames(strprof_stack *stack, void *data)
{
    (void)stack, (void)data;
}

/* Ends once enough long waits have been promised. No sample may come before its promise runs out. */
static void keep_promises_of_time(void)
{
    const volatile uint8_t *flag = strprof_time_flag(profiler);
    int long_waits = 0;

    strprof_set_stack_source(profiler, no_frames, NULL);
    while (long_waits < 50) {
        long long start = now_us(), promised = strprof_time_until_due(profiler);
        while (!*flag)
            ;
        CHECK(now_us() + 2 >= start + promised && strprof_time_until_due(profiler) == 0);
        long_waits += promised > 500;
        strprof_poll_time(profiler);
    }
}

int main(int argc, char **argv)
{
#define SCENARIO(name) if (strcmp(argv[1], name) == 0)
    CHECK(argc > 1);
    memset(chars, 'a', sizeof(chars));
    SCENARIO("set") CHECK(strprof_set("STRPROF_OUTPUT", "set.json") == 0 && strprof_set("STRPROF_LIVE", "maybe") != 0);
    SCENARIO("closed-streams") close(0), close(2);
    SCENARIO("data-at-start") CHECK(close(2) == 0 && open("data", O_WRONLY | O_CREAT, 0666) == 2);
    SCENARIO("cancel") {
        void *result;
        CHECK(pthread_join(spawn(start_while_cancelled), &result) == 0 && result == PTHREAD_CANCELED);
    }
    SCENARIO("sandbox-first") die_of_unusual_calls();
    SCENARIO("sandboxed-exec") die_of_unusual_calls(), execl(argv[0], argv[0], "dump", (char *)NULL);
    errno = 1234;
    profiler = strprof_start("host");
    CHECK(errno == 1234);
    record(profiler, 5, 3);

    SCENARIO("exit-on-thread") spawn(record_until_stopped), pthread_join(spawn(call_exit), NULL);
    SCENARIO("record-at-exit") atexit(record_late);
    SCENARIO("exit-in-source") strprof_set_stack_source(profiler, exit_in_source, NULL), record_late();
    SCENARIO("exit-in-handler") {
        signal(SIGALRM, exit_in_handler);
        record(profiler, 10000, 1);
        ualarm(20000, 0);
        for (;;)
            strprof_record_unscanned(profiler, 10000);
    }
    SCENARIO("pthread-exit") pthread_exit(NULL);
    SCENARIO("start-in-destructor") start_in_each_round_of_destructors(), pthread_exit(NULL);
    SCENARIO("sandbox-first") strprof_dump();
    SCENARIO("sandbox-later") die_of_unusual_calls(), strprof_dump();
    SCENARIO("remove-callbacks") remove_callbacks();
    SCENARIO("hand-over") CHECK(strprof_release(profiler)), pthread_join(spawn(take_over), NULL), record_late();
    SCENARIO("dump") strprof_dump(), record_late();
    SCENARIO("finish") strprof_finish("a watchdog"), _exit(0);
    SCENARIO("abort") wait_for_input(), abort();
    SCENARIO("segfault") wait_for_input(), raise(SIGSEGV);
    SCENARIO("wait") wait_for_input(), record_late();
    SCENARIO("busy") say("ready"), record_until_stopped(NULL);
    SCENARIO("chdir") CHECK(mkdir("inner", 0777) == 0 && chdir("inner") == 0);
    SCENARIO("closed-streams") CHECK(open("/dev/null", O_RDONLY) == 0);
    SCENARIO("data-later") CHECK(close(2) == 0 && open("data", O_WRONLY | O_CREAT, 0666) == 2);
    SCENARIO("close-all") close_all_again_and_again();
    SCENARIO("no-memory") exhaust_memory();
    SCENARIO("save-in-counter") slice_a_long_string();
    SCENARIO("runtimes-together") open_runtimes(1);
    SCENARIO("runtimes-in-turn") open_runtimes(0);
    SCENARIO("fork-and-die") {
        pid_t child = fork();
        if (child == 0)
            record_late(), raise(SIGKILL);
        CHECK(waitpid(child, NULL, 0) == child);
    }
    SCENARIO("time-until-due") keep_promises_of_time();
    SCENARIO("threads") churn_threads();
    SCENARIO("forks") fork_beside_threads();
    SCENARIO("abi") use_the_whole_abi();
    SCENARIO("disk-full") {
        struct rlimit limit = {300, 300};
        wait_for_input();
        CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
        record_late();
    }
    SCENARIO("fork-and-exec") {
        pid_t child = fork();
        if (child == 0)
            _exit(execlp("true", "true", (char *)NULL));
        reap(child);
    }
    SCENARIO("fork-and-wait") {
        pid_t child = fork();
        if (child == 0)
            record_late(), wait_for_input(), _exit(0);
        reap(child);
    }
    SCENARIO("sigwait") {
        sigset_t set;
        struct sigaction action;
        int signal;
        sigemptyset(&set);
        sigaddset(&set, SIGTERM);
        pthread_sigmask(SIG_BLOCK, &set, NULL);
        kill(getpid(), SIGTERM);
        usleep(50000);
        CHECK(sigwait(&set, &signal) == 0);
        for (signal = 1; signal < 32; signal++)
            CHECK(sigaction(signal, NULL, &action) == 0 && (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
    }
    SCENARIO("one-thread") {
        struct stat tasks;
        CHECK(stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3);
    }
    /* Left in the buffer, which is flushed after the dump. */
    printf("done\n");
    return 0;
}
