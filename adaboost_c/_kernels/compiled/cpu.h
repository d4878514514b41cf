/* Run-time choice of vector instructions. The extension is built for the baseline CPU. */
#ifndef ADA_CPU_H
#define ADA_CPU_H

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define ADA_X86 1
#else
#define ADA_X86 0
#endif

#if defined(__aarch64__) || defined(_M_ARM64)
#define ADA_NEON 1
#else
#define ADA_NEON 0
#endif

#if defined(__GNUC__) || defined(__clang__)
/* Without the empty asm, gcc deletes a function or loop that does nothing but prefetch. */
#define ADA_PREFETCH(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
#else
#define ADA_PREFETCH(address) ((void)(address))
#endif

/* Take a line from other cores ahead of a store. The builtin won't on x86-64's baseline. */
#if ADA_X86 && (defined(__GNUC__) || defined(__clang__))
#define ADA_CLAIM(address) __asm__ volatile("prefetchw (%0)" : : "r"(address))
#else
#define ADA_CLAIM(address) ADA_PREFETCH(address)
#endif

#if ADA_X86 && (defined(__GNUC__) || defined(__clang__))
#define ADA_AVX2 __attribute__((target("avx2")))
#define ADA_FLATTEN __attribute__((flatten))
#else
#define ADA_AVX2
#define ADA_FLATTEN
#endif

/* Compile the Cython function whose C name is `name` a second time, as `name_avx2`. */
#define ADA_WIDEN(name)             \
    static void name(void *job);    \
    ADA_AVX2 ADA_FLATTEN static void name##_avx2(void *job) { name(job); }

#if ADA_X86 && defined(_MSC_VER)
#include <immintrin.h>
#include <intrin.h>
#elif ADA_X86
#include <cpuid.h>
#endif

/* AVX2 needs the instructions, and an operating system that saves the wide registers. */
static inline int ada_cpu_has_avx2(void) {
#if ADA_X86
    const unsigned osxsave_and_avx = 1u << 27 | 1u << 28;
    unsigned saved;
#ifdef _MSC_VER
    int basic[4], extended[4];
    __cpuid(basic, 0);
    if (basic[0] < 7) return 0;
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    if (((unsigned)basic[2] & osxsave_and_avx) != osxsave_and_avx) return 0;
    saved = (unsigned)_xgetbv(0);
#else
    unsigned basic[4], extended[4];
    if (!__get_cpuid(1, basic, basic + 1, basic + 2, basic + 3)) return 0;
    if (!__get_cpuid_count(7, 0, extended, extended + 1, extended + 2, extended + 3)) return 0;
    if ((basic[2] & osxsave_and_avx) != osxsave_and_avx) return 0;
    __asm__("xgetbv" : "=a"(saved) : "c"(0) : "edx");
#endif
    return (saved & 6) == 6 && (extended[1] & 1 << 5) != 0;
#else
    return 0;
#endif
}

#endif
