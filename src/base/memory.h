/* memory.h: allocation that cannot fail, and an arena for things that die together. Fresh memory is zeroed. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

#define VS_ALLOCATOR __attribute__((returns_nonnull, warn_unused_result))

/* Passes a library's allocation through; NULL ends the process with a message. */
VS_ALLOCATOR void *vs_allocated(void *memory);
VS_ALLOCATOR void *vs_calloc(size_t count, size_t size);
/* The added part is not zeroed. */
VS_ALLOCATOR void *vs_realloc(void *memory, size_t count, size_t size);
VS_ALLOCATOR char *vs_strdup(const char *text);
VS_ALLOCATOR char *vs_format(const char *format, ...) VS_PRINTF(1, 2);

#define VS_NEW(type, count) ((type *)vs_calloc(count, sizeof(type)))

/* Returns items with room for one more than count. The capacity follows from the count, so none is stored. */
VS_ALLOCATOR void *vs_grow(void *items, size_t count, size_t size);

#define VS_APPEND(items, count, item)                                                                                  \
	do {                                                                                                           \
		(items) = vs_grow(items, count, sizeof(__typeof__(*(items))));                                         \
		(items)[count] = (item);                                                                               \
		(count)++;                                                                                             \
	} while (0)

/* What this process may use: the machine's memory, or less under a limit on its address space. */
uint64_t vs_memory_available(void);

struct vs_arena {
	struct vs_arena_chunk *chunks;
	char *next, *end;
	size_t total;
	struct vs_estate *estate; /* where its chunks come from, and stay; or NULL */
};

/* Memory for many small arenas on any threads. Each keeps to a few pages, and together they fill huge ones. */
struct vs_estate {
	struct vs_arena arena;
	pthread_mutex_t lock;
};

/* Aligned to the largest power of two that divides size, up to a cache line. */
VS_ALLOCATOR void *vs_arena_alloc(struct vs_arena *arena, size_t count, size_t size);
VS_ALLOCATOR void *vs_arena_copy(struct vs_arena *arena, const void *items, size_t count, size_t size);
VS_ALLOCATOR char *vs_arena_format(struct vs_arena *arena, const char *format, ...) VS_PRINTF(2, 3);
void vs_arena_free(struct vs_arena *arena);

#define VS_ARENA_NEW(arena, type, count) ((type *)vs_arena_alloc(arena, count, sizeof(type)))
