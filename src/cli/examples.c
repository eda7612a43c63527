#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/cli.h"
#include "scenario/embedded.h"

static error_t parse(int key, char *argument, struct argp_state *state)
{
	char **name = state->input;

	if (key != ARGP_KEY_ARG || *name)
		return ARGP_ERR_UNKNOWN;
	*name = argument;
	return 0;
}

static bool is_of_kind(const struct vs_embedded *file, bool is_model)
{
	return is_model ? vs_is_model(file) : strcmp(file->folder, "examples") == 0;
}

static struct vs_short_text full_name(const struct vs_embedded *file)
{
	struct vs_short_text name;
	bool is_model = is_of_kind(file, true);

	snprintf(name.text, sizeof name.text, "%s%s%s", is_model ? file->folder : "", is_model ? "/" : "", file->name);
	return name;
}

/* Each file's first line is a comment that says what it is. */
static void list_files(bool is_model)
{
	for (const struct vs_embedded *file = vs_embedded_files; file->name; file++)
		if (is_of_kind(file, is_model))
			printf("%-*s%.*s\n", 22, full_name(file).text, (int)strcspn(file->text, "\n") - 1,
			       file->text + 1);
}

static enum vs_status print_file(const char *name, bool is_model, struct vs_error *err)
{
	const struct vs_embedded *found = NULL;

	for (const struct vs_embedded *file = vs_embedded_files; file->name; file++) {
		if (!is_of_kind(file, is_model) ||
		    (strcasecmp(name, file->name) != 0 && strcasecmp(name, full_name(file).text) != 0))
			continue;
		if (found)
			return vs_error_at(err, VS_NOWHERE, "put its section first, as in host/ideal",
					   "several models are called '%.80s'", name);
		found = file;
	}
	if (!found)
		return vs_error_at(err, VS_NOWHERE, "'verbsim examples' and 'verbsim models' list them",
				   "there is no %s '%.80s'", is_model ? "model" : "example", name);
	fputs(found->text, stdout);
	return VS_OK;
}

static int list_or_print(int argc, char **argv, bool is_model, const char *help)
{
	const struct argp argp = { .parser = parse, .args_doc = "[NAME]", .doc = help };
	char *name = NULL;
	enum vs_status status = VS_OK;
	struct vs_error err;

	argp_parse(&argp, argc, argv, 0, NULL, &name);
	if (name)
		status = print_file(name, is_model, &err);
	else
		list_files(is_model);
	return vs_exit_status(status == VS_OK ? vs_check_written(stdout, &err) : status, &err);
}

int vs_command_examples(int argc, char **argv)
{
	return list_or_print(argc, argv, false, "List the embedded scenarios, or print one.");
}

int vs_command_models(int argc, char **argv)
{
	return list_or_print(argc, argv, true, "List the embedded models, or print one to copy and change.");
}
