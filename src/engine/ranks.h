/* ranks.h: one run in several processes. Each has its share of the nodes, and a copy of the control step that reads
 * every report. They meet once in each window. */
#pragma once

#include "engine/engine.h"

/* Bytes for another process of the same program. Items start at multiples of 8. A zeroed one is empty. */
struct vs_parcel {
	char *bytes;
	size_t size, capacity, read;
};

/* Returns room at the end. */
void *vs_parcel_extend(struct vs_parcel *parcel, size_t size);
void vs_parcel_put(struct vs_parcel *parcel, const void *item, size_t size);
const void *vs_parcel_take(struct vs_parcel *parcel, size_t size);

struct vs_ranks {
	uint32_t own, count;
	/* Sends each other rank its parcel, and adds what that one sent to in. Both are by rank. */
	void (*exchange)(const struct vs_ranks *ranks, const struct vs_parcel *out, struct vs_parcel *in);
};

/* All ranks must call these three together. */

/* Rank 0 gets the items of all the others after its own. */
void vs_ranks_gather(const struct vs_ranks *ranks, struct vs_parcel *items);
/* Rank 0 gets the sum of the 64-bit words. Where each field is zero on all ranks but one, that joins any structs. */
void vs_ranks_sum(const struct vs_ranks *ranks, void *words, size_t size);
/* The lowest rank for which it is true, or the count. */
uint32_t vs_ranks_first(const struct vs_ranks *ranks, bool is_true);

/* For the crew. */

struct vs_border *vs_border_create(const struct vs_sharing *sharing);
void vs_border_free(struct vs_border *border);
void vs_border_take(struct vs_border *border, struct vs_outbox *outbox);
/* Swaps what was taken, and the window's reports, which are the lead's from first_report on. Takes the time of this
 * process's next event, and returns that of all. */
vs_time vs_border_exchange(struct vs_border *border, struct vs_engine *lead, size_t first_report, vs_time next);
