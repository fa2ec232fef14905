/* The counters of the audited engine. */

struct audit {
    _Atomic long allocated, excluded, nodes, flattens, peak;
};

extern struct audit audit;

/* A block holds a string from now on, or no longer does. */
void audit_keep(const void *block, size_t size);
void audit_drop(const void *block);

#define AUDIT_KEEP(rt, block) \
    ((rt)->prof.common_length ? audit_keep(block, js_malloc_usable_size_rt(rt, block) + MALLOC_OVERHEAD) : (void)0)
#define AUDIT_MADE(rt, block) (audit.allocated++, AUDIT_KEEP(rt, block))
#define AUDIT_EXCLUDE(count) (audit.excluded += (count))
