#include "scenario/embedded.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/util.h"

const struct vs_embedded *vs_embedded_find(const char *folder, const char *name)
{
	for (const struct vs_embedded *file = vs_embedded_files; file->name; file++)
		if (strcmp(file->folder, folder) == 0 && strcasecmp(file->name, name) == 0)
			return file;
	return NULL;
}

void vs_embedded_names(const char *folder, char *list, size_t size)
{
	list[0] = 0;
	for (const struct vs_embedded *file = vs_embedded_files; file->name; file++)
		if (strcmp(file->folder, folder) == 0)
			vs_list_add(list, size, file->name);
}

bool vs_is_model(const struct vs_embedded *file)
{
	static const char *const folders[] = { "host", "nic", "switch", "training" };

	for (size_t i = 0; i < VS_COUNT(folders); i++)
		if (strcmp(file->folder, folders[i]) == 0)
			return true;
	return false;
}
