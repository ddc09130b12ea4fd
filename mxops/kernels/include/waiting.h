/* Counters that threads share, and waiting for one without going to sleep. */
#ifndef MXOPS_WAITING_H
#define MXOPS_WAITING_H

#include <sched.h>
#include <stdint.h>

static inline uint64_t add_to_counter(uint64_t *counter, uint64_t amount) {
    return __atomic_fetch_add(counter, amount, __ATOMIC_ACQ_REL);
}

static inline uint64_t read_counter(const uint64_t *counter) { return __atomic_load_n(counter, __ATOMIC_ACQUIRE); }

/* A long wait means that the thread with the work has no processor, so ours is offered. */
static inline void wait_for_count(const uint64_t *counter, uint64_t count) {
    for (unsigned turns = 0; read_counter(counter) < count; turns++) {
        if (turns > 2000) sched_yield();
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
    }
}

#endif
