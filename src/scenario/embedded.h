/* embedded.h: the examples, models and report pages that the build compiles into the library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct vs_embedded {
	const char *folder; /* "examples"; "host", "nic", "switch" or "training"; "page" or "chart" */
	const char *name;
	const char *text;
};

/* Sorted by folder and name, and ended by a zeroed entry. */
extern const struct vs_embedded vs_embedded_files[];

bool vs_is_model(const struct vs_embedded *file);

/* The name ignores case. Returns NULL if there is none. */
const struct vs_embedded *vs_embedded_find(const char *folder, const char *name);
/* Fills list with a folder's names, separated by commas. */
void vs_embedded_names(const char *folder, char *list, size_t size);
