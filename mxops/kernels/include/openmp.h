/* The OpenMP runtime's limits, with the answers of a serial build where there is none. */
#ifndef MXOPS_OPENMP_H
#define MXOPS_OPENMP_H

#ifdef _OPENMP
#include <omp.h>
#define OPENMP_VERSION _OPENMP
#else
#define OPENMP_VERSION 0
#define omp_get_max_threads() 1
#define omp_get_num_procs() 1
#define omp_get_thread_limit() 1
#endif

/* Cython has no word for this. */
static _Thread_local int scope_count;

#endif
