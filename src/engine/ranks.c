#include "engine/ranks.h"

#include <stdlib.h>
#include <string.h>

/* Letters come first in a parcel, then reports, and this last. */
struct trailer {
	vs_time next;
	size_t report_count;
};

struct vs_border {
	const struct vs_sharing *sharing;
	struct vs_parcel *out, *in;
};

static size_t padded(size_t size)
{
	return VS_DIV_UP(size, sizeof(uint64_t)) * sizeof(uint64_t);
}

void *vs_parcel_extend(struct vs_parcel *parcel, size_t size)
{
	size_t before = parcel->size;

	parcel->size += padded(size);
	if (parcel->size >= parcel->capacity) {
		parcel->capacity = parcel->size + parcel->size / 2 + 1;
		parcel->bytes = vs_realloc(parcel->bytes, parcel->capacity, 1);
	}
	return parcel->bytes + before;
}

void vs_parcel_put(struct vs_parcel *parcel, const void *item, size_t size)
{
	if (size)
		memcpy(vs_parcel_extend(parcel, size), item, size);
}

const void *vs_parcel_take(struct vs_parcel *parcel, size_t size)
{
	parcel->read += padded(size);
	return parcel->bytes + parcel->read - padded(size);
}

static void free_parcels(struct vs_parcel *parcels, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		free(parcels[i].bytes);
	free(parcels);
}

/* Sends one parcel to the ranks below a number, and returns what came. */
static struct vs_parcel *send_below(const struct vs_ranks *ranks, struct vs_parcel parcel, uint32_t end)
{
	struct vs_parcel *out = VS_NEW(struct vs_parcel, ranks->count);
	struct vs_parcel *in = VS_NEW(struct vs_parcel, ranks->count);

	for (uint32_t rank = 0; rank < end; rank++)
		out[rank] = parcel;
	ranks->exchange(ranks, out, in);
	free(out);
	return in;
}

void vs_ranks_gather(const struct vs_ranks *ranks, struct vs_parcel *items)
{
	struct vs_parcel *in = send_below(ranks, *items, 1);

	for (uint32_t rank = 0; rank < ranks->count; rank++)
		vs_parcel_put(items, in[rank].bytes, in[rank].size);
	free_parcels(in, ranks->count);
}

void vs_ranks_sum(const struct vs_ranks *ranks, void *words, size_t size)
{
	struct vs_parcel *in = send_below(ranks, (struct vs_parcel){ words, .size = size }, 1);

	assert(size == padded(size));
	for (uint32_t rank = 0; rank < ranks->count; rank++) {
		for (size_t at = 0; at < in[rank].size; at += sizeof(uint64_t)) {
			uint64_t sum = 0;

			memcpy(&sum, (char *)words + at, sizeof sum);
			sum += *(const uint64_t *)vs_parcel_take(&in[rank], sizeof sum);
			memcpy((char *)words + at, &sum, sizeof sum);
		}
	}
	free_parcels(in, ranks->count);
}

uint32_t vs_ranks_first(const struct vs_ranks *ranks, bool is_true)
{
	uint64_t word = 0;
	struct vs_parcel *in =
		send_below(ranks, (struct vs_parcel){ (char *)&word, .size = is_true ? sizeof word : 0 }, ranks->count);
	uint32_t first = 0;

	while (first < ranks->count && !(first == ranks->own ? is_true : in[first].size > 0))
		first++;
	free_parcels(in, ranks->count);
	return first;
}

struct vs_border *vs_border_create(const struct vs_sharing *sharing)
{
	struct vs_border *border = VS_NEW(struct vs_border, 1);

	*border = (struct vs_border){ sharing, VS_NEW(struct vs_parcel, sharing->ranks->count),
				      VS_NEW(struct vs_parcel, sharing->ranks->count) };
	return border;
}

void vs_border_free(struct vs_border *border)
{
	if (!border)
		return;
	free_parcels(border->out, border->sharing->ranks->count);
	free_parcels(border->in, border->sharing->ranks->count);
	free(border);
}

void vs_border_take(struct vs_border *border, struct vs_outbox *outbox)
{
	const struct vs_sharing *sharing = border->sharing;

	for (size_t i = 0; i < outbox->count; i++) {
		const struct vs_letter *letter = &outbox->letters[i];
		struct vs_parcel *parcel = &border->out[sharing->homes[letter->node]];

		vs_parcel_put(parcel, letter, sizeof *letter);
		sharing->pack(sharing->context, letter, parcel);
	}
	outbox->count = 0;
}

static vs_time unpack(const struct vs_sharing *sharing, struct vs_engine *lead, struct vs_parcel *parcel)
{
	const struct trailer *trailer = (const struct trailer *)(void *)(parcel->bytes + parcel->size) - 1;
	const struct vs_report *reports = (const struct vs_report *)trailer - trailer->report_count;

	while (parcel->bytes + parcel->read < (const char *)reports) {
		struct vs_letter letter = *(const struct vs_letter *)vs_parcel_take(parcel, sizeof letter);

		sharing->unpack(sharing->context, &letter, parcel);
		*(struct vs_message *)vs_engine_post(lead, letter.node, letter.at, letter.tag) = letter.message;
	}
	for (size_t i = 0; i < trailer->report_count; i++)
		vs_engine_add_report(lead, &reports[i]);
	return trailer->next;
}

vs_time vs_border_exchange(struct vs_border *border, struct vs_engine *lead, size_t first_report, vs_time next)
{
	const struct vs_ranks *ranks = border->sharing->ranks;
	struct trailer trailer = { next, lead->report_count - first_report };

	for (uint32_t rank = 0; rank < ranks->count; rank++) {
		for (size_t i = first_report; i < lead->report_count; i++)
			vs_parcel_put(&border->out[rank], &lead->reports[i], sizeof *lead->reports);
		vs_parcel_put(&border->out[rank], &trailer, sizeof trailer);
	}
	ranks->exchange(ranks, border->out, border->in);
	for (uint32_t rank = 0; rank < ranks->count; rank++) {
		vs_time theirs = rank == ranks->own ? next : unpack(border->sharing, lead, &border->in[rank]);

		next = VS_MIN(next, theirs);
		border->out[rank].size = border->in[rank].size = border->in[rank].read = 0;
	}
	return next;
}
