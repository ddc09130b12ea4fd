/* Advice to the system about a large buffer. */
#ifndef MXOPS_PAGES_H
#define MXOPS_PAGES_H

#include <stddef.h>
#include <sys/mman.h>

static inline void prefer_huge_pages(void *start, size_t size) {
#ifdef MADV_HUGEPAGE
    (void)madvise(start, size, MADV_HUGEPAGE);
#endif
}

#endif
