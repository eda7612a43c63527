/* util.h: the small macros that C lacks. */
#pragma once

#include <stddef.h>

#define VS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define VS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VS_MAX(a, b) ((a) > (b) ? (a) : (b))
#define VS_DIV_UP(a, b) (((a) + (b)-1) / (b))
#define VS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define VS_CONTAINER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define VS_PLURAL(count) ((count) == 1 ? "" : "s")

#define VS_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define VS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define VS_ALWAYS_INLINE inline __attribute__((always_inline))
#define VS_COLD __attribute__((cold, noinline))
#define VS_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))

/* Without the empty statement, gcc finds that a function which only prefetches has no effect, and drops its calls. */
static VS_ALWAYS_INLINE void vs_prefetch_line(const void *address)
{
	__builtin_prefetch(address, 0, 2);
	__asm__ volatile("");
}

/* Asks for every cache line of an object. */
static VS_ALWAYS_INLINE void vs_prefetch(const void *object, size_t size)
{
	for (size_t offset = 0; offset < size; offset += 64)
		vs_prefetch_line((const char *)object + offset);
	if (size % 64)
		vs_prefetch_line((const char *)object + size - 1);
}
