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

/* Levels of vector instructions. The wide ones are AVX2 or NEON, and the widest AVX-512. */
enum { ADA_BASELINE, ADA_WIDE, ADA_WIDEST };

/* ADA_WIDEN compiles the Cython function whose C name is `name` for each level, as `name_at`. */
#if ADA_X86 && (defined(__GNUC__) || defined(__clang__))
#define ADA_AVX2 __attribute__((target("avx2")))
#if defined(__clang__) && __clang_major__ >= 18 && __clang_major__ < 22 && \
    !defined(__apple_build_version__)
/* These count the registers' width as a feature, which a driver may have turned off. */
#define ADA_AVX512 __attribute__((target("avx512f,avx512dq,avx512vl,avx512bw,evex512")))
#else
#define ADA_AVX512 __attribute__((target("avx512f,avx512dq,avx512vl,avx512bw")))
#endif
#define ADA_WIDEN(name)                                                                     \
    static void name(void *job);                                                            \
    ADA_AVX2 __attribute__((flatten)) static void name##_avx2(void *job) { name(job); }     \
    ADA_AVX512 __attribute__((flatten)) static void name##_avx512(void *job) { name(job); } \
    static void name##_at(int level, void *job) {                                           \
        (level == ADA_WIDEST ? name##_avx512 : level == ADA_WIDE ? name##_avx2 : name)(job); \
    }
#else
#define ADA_AVX2
#define ADA_WIDEN(name)          \
    static void name(void *job); \
    static void name##_at(int level, void *job) { (void)level, name(job); }
#endif

#if ADA_X86 && defined(_MSC_VER)
#include <immintrin.h>
#include <intrin.h>
#elif ADA_X86
#include <cpuid.h>
#endif

/* A level needs its instructions, and an operating system that saves its registers. */
static inline int ada_cpu_level(void) {
#if ADA_X86
    const unsigned osxsave_and_avx = 1u << 27 | 1u << 28;
    unsigned saved;
#ifdef _MSC_VER
    int basic[4], extended[4];
    __cpuid(basic, 0);
    if (basic[0] < 7) return ADA_BASELINE;
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    if (((unsigned)basic[2] & osxsave_and_avx) != osxsave_and_avx) return ADA_BASELINE;
    saved = (unsigned)_xgetbv(0);
#else
    /* VBMI2 goes unused, but marks the processors that AVX-512 doesn't slow down. */
    const unsigned f_dq_bw_and_vl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31, vbmi2 = 1u << 6;
    unsigned basic[4], extended[4];
    if (!__get_cpuid(1, basic, basic + 1, basic + 2, basic + 3)) return ADA_BASELINE;
    if (!__get_cpuid_count(7, 0, extended, extended + 1, extended + 2, extended + 3))
        return ADA_BASELINE;
    if ((basic[2] & osxsave_and_avx) != osxsave_and_avx) return ADA_BASELINE;
    __asm__("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    if ((saved & 0xE6) == 0xE6 && (extended[1] & f_dq_bw_and_vl) == f_dq_bw_and_vl &&
        extended[2] & vbmi2)
        return ADA_WIDEST;
#endif
    return (saved & 6) == 6 && extended[1] & 1 << 5 ? ADA_WIDE : ADA_BASELINE;
#else
    return ADA_NEON ? ADA_WIDE : ADA_BASELINE;
#endif
}

#endif
