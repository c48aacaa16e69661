/* Run-time choice of vector instructions.
 *
 * A Cython function declared with the return type `vectorised` (see vector.pxi) is compiled twice, for any
 * x86-64 and for AVX2, and the loader picks one. Other systems get the compiler's default code.
 */
#pragma once
#include <stdint.h>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__)
#define WL_X86 1
#include <immintrin.h>
#if !defined(__clang__) && __GNUC__ >= 12
#define WL_VECTORISED __attribute__((target_clones("default", "arch=x86-64-v3"), flatten)) void
#else
#define WL_VECTORISED __attribute__((target_clones("default", "avx2"))) void
#endif
#define WL_AVX2 __attribute__((target("avx2,fma")))
#define WL_HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#else
#define WL_VECTORISED void
#endif

/* Pointers that overlap no other argument: without this promise most loops stay scalar. */
#define WL_RESTRICT(type) type *__restrict
