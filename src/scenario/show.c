/* Prints a config as a scenario. Lines are laid out here, since libyaml cannot write comments. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "scenario/config.h"
#include "scenario/models.h"
#include "scenario/values.h"

enum {
	COMMENT_COLUMN = 44
};

static void end_line(int width, const struct vs_yaml *origin, FILE *out)
{
	struct vs_loc loc = vs_yaml_loc(origin);

	fprintf(out, "%*s# ", VS_MAX(COMMENT_COLUMN - width, 2), "");
	vs_put_printable(loc.source, out);
	if (loc.line)
		fprintf(out, ":%u", loc.line);
	fputc('\n', out);
}

static void print_value(int width, const struct vs_yaml *value, const struct vs_yaml *origin, FILE *out)
{
	char *text = vs_yaml_text(value);

	end_line(width + fprintf(out, " %s", text), origin, out);
	free(text);
}

/* Absolute, so that the output can be saved anywhere. */
static void print_path(int width, const struct vs_yaml *origin, struct vs_arena *arena, FILE *out)
{
	const char *path = vs_value_path(arena, origin);
	char *absolute = realpath(path, NULL);
	struct vs_yaml value = { .kind = VS_YAML_SCALAR, .text = absolute ? absolute : path };

	print_value(width, &value, origin, out);
	free(absolute);
}

static void print_flows(int width, int indent, const struct vs_yaml *flows, struct vs_arena *arena, FILE *out)
{
	if (flows->kind == VS_YAML_SCALAR) {
		print_path(width, flows, arena, out);
		return;
	}
	fputc('\n', out);
	for (size_t i = 0; i < flows->count; i++)
		print_value(fprintf(out, "%*s-", indent + 2, ""), flows->items[i], flows->items[i], out);
}

/* Opens the sections that previous has not, prints the key's own name, and returns the line's width. */
static int print_name(const char *path, const char *previous, int indent, FILE *out)
{
	const char *name = path;

	for (const char *dot = strchr(name, '.'); dot; name = dot + 1, dot = strchr(name, '.'), indent += 2)
		if (strncmp(path, previous, (size_t)(dot + 1 - path)) != 0)
			fprintf(out, "%*s%.*s:\n", indent, "", (int)(dot - name), name);
	return fprintf(out, "%*s%s:", indent, "", name);
}

static bool is_below(const struct vs_key *key, const struct vs_key *parent)
{
	size_t length = strlen(parent->path);

	return strncmp(key->path, parent->path, length) == 0 && key->path[length] == '.';
}

/* A key gives way to the keys below it, unless it is a flag that is off. */
static bool is_shown(const struct vs_binding *binding, size_t index)
{
	const struct vs_key *keys = binding->table->keys;

	if (!binding->settings[index].value || !vs_key_applies(&keys[index], binding->uses))
		return false;
	for (size_t i = 0; i + 1 < binding->table->count; i++) {
		if (!is_below(&keys[i + 1], &keys[i]))
			continue;
		bool on = keys[i].type != VS_KEY_FLAG || *((const bool *)binding->record + keys[i].offset);

		if (on ? i == index : is_below(&keys[index], &keys[i]))
			return false;
	}
	return true;
}

/* In a list item the first line's indent is already there. */
static void print_record(const struct vs_binding *binding, int indent, FILE *out)
{
	const char *previous = "";

	for (size_t i = 0; i < binding->table->count; i++) {
		const struct vs_key *key = &binding->table->keys[i];
		const struct vs_yaml *value = binding->settings[i].value;

		if (!is_shown(binding, i) || strcmp(key->path, "jobs") == 0)
			continue;
		int width = previous[0] ? print_name(key->path, previous, indent, out)
					: indent + print_name(key->path, previous, 0, out);

		if (key->type == VS_KEY_PATH ||
		    (strstr(key->path, ".model") && key->type == VS_KEY_TEXT && vs_model_is_file(value->text)))
			print_path(width, value, binding->arena, out);
		else if (strcmp(key->path, "flows") == 0)
			print_flows(width, indent, value, binding->arena, out);
		else
			print_value(width, value, value, out);
		previous = key->path;
	}
}

void vs_config_show(const struct vs_config *config, FILE *out)
{
	print_record(&config->binding, 0, out);
	fputs(config->job_count ? "jobs:\n" : "jobs: []\n", out);
	for (size_t i = 0; i < config->job_count; i++)
		print_record(&config->jobs[i].binding, fprintf(out, "  - "), out);
}
