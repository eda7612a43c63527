/* The options that say where a command's findings go. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/cli.h"

enum {
	OPTION_JSON = 384,
	OPTION_HTML,
	OPTION_CSV
};

static bool is_same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

void vs_check_output_or_exit(const char *option, const char *path, const char *input, struct argp_state *state)
{
	struct vs_error err;

	if (!path || strcmp(path, "-") == 0)
		return;
	if (input && is_same_file(path, input))
		argp_error(state, "%s would overwrite the input; name another file", option);
	if (vs_file_check_writable(path, &err) != VS_OK)
		exit(vs_exit_status(VS_WRITE_FAILED, &err));
}

void vs_make_folder_or_exit(const char *path)
{
	struct vs_error err;

	if (path && vs_folder_prepare(path, &err) != VS_OK)
		exit(vs_exit_status(VS_WRITE_FAILED, &err));
}

void vs_check_outputs_or_exit(const struct vs_output_options *options, const char *input, struct argp_state *state)
{
	if (options->json && options->html && strcmp(options->json, options->html) == 0)
		argp_error(state, "--json and --html cannot go to the same place");
	vs_check_output_or_exit("--json", options->json, input, state);
	vs_check_output_or_exit("--html", options->html, input, state);
	vs_make_folder_or_exit(options->csv);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct vs_output_options *options = state->input;

	if (key < OPTION_JSON || key > OPTION_CSV)
		return ARGP_ERR_UNKNOWN;
	*(key == OPTION_JSON ? &options->json : key == OPTION_HTML ? &options->html : &options->csv) = argument;
	return 0;
}

static const struct argp_option known[] = {
	{ "json", OPTION_JSON, "FILE", 0, "Write the result as JSON; with - it replaces the text", 0 },
	{ "html", OPTION_HTML, "FILE", 0, "Write a report that needs nothing but a browser", 0 },
	{ "csv", OPTION_CSV, "DIR", 0, "Write the tables and time series, a file for each", 0 },
	{ 0 },
};

const struct argp vs_output_argp = { .options = known, .parser = parse };

/* Each is tried even if another fails, so that a long run is not lost. The first error is kept. */
enum vs_status vs_write_output(const struct vs_output_options *options, struct vs_subject subject, struct vs_error *err)
{
	const char *paths[] = { options->json, options->html };
	vs_writer *const writers[] = { vs_write_json, vs_write_html };
	bool wants_text = !options->is_quiet;
	struct vs_error later_error;

	subject.flags = options->flags;
	enum vs_status status = options->csv ? vs_write_csv(&subject, options->csv, err) : VS_OK;

	for (size_t i = 0; i < VS_COUNT(paths); i++) {
		struct vs_error *own = status == VS_OK ? err : &later_error;
		enum vs_status written = VS_OK;

		if (paths[i] && strcmp(paths[i], "-") == 0) {
			written = writers[i](&subject, stdout, own);
			wants_text = false;
		} else if (paths[i]) {
			written = vs_file_replace(paths[i], writers[i], &subject, own);
		}
		status = status == VS_OK ? written : status;
	}
	enum vs_status printed = wants_text ? vs_write_text(&subject, options->stdout_is_taken ? stderr : stdout,
							    status == VS_OK ? err : &later_error)
					    : VS_OK;

	return status == VS_OK ? printed : status;
}
