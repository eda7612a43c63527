#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/report.h"
#include "scenario/embedded.h"
#include "sim/sim.h"

static struct vs_arena texts;
static json_t *results;
static json_t *files;

const char *text(const char *format, ...)
{
	char *formatted = NULL;
	va_list arguments;

	va_start(arguments, format);
	assert_true(vasprintf(&formatted, format, arguments) >= 0);
	va_end(arguments);

	const char *kept = vs_arena_format(&texts, "%s", formatted);

	free(formatted);
	return kept;
}

static json_t *keep(json_t **list, json_t *value)
{
	if (!*list)
		*list = json_array();
	assert_int_equal(json_array_append_new(*list, value), 0);
	return value;
}

const char *temporary_file(const char *content)
{
	char path[] = P_tmpdir "/verbsim-test-XXXXXX";
	int file = mkstemp(path);

	assert_int_equal(write(file, content, strlen(content)), strlen(content));
	close(file);
	return json_string_value(keep(&files, json_string(path)));
}

int clean_up(void **state)
{
	(void)state;
	for (size_t i = 0; i < json_array_size(files); i++)
		unlink(json_string_value(json_array_get(files, i)));
	json_decref(files);
	json_decref(results);
	files = results = NULL;
	vs_arena_free(&texts);
	return 0;
}

struct vs_scenario *scenario_with(const char *yaml, const char *const *changes)
{
	const struct vs_embedded *example = vs_embedded_find("examples", yaml);
	struct vs_scenario *scenario = vs_scenario_from_text(example ? example->text : yaml);

	for (; changes && *changes; changes++) {
		int length = (int)strcspn(*changes, "=");

		vs_scenario_set(scenario, text("%.*s", length, *changes), *changes + length + 1);
	}
	return scenario;
}

char *json_text_of(const struct vs_result *result)
{
	struct vs_error err;
	char *json = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&json, &size);

	assert_int_equal(vs_result_write_json(result, VS_WITH_PORTS, out, &err), VS_OK);
	fclose(out);
	return json;
}

json_t *run_with(const char *yaml, const char *const *changes)
{
	struct vs_scenario *scenario = scenario_with(yaml, changes);
	struct vs_sim *sim = NULL;
	struct vs_error err;

	if (vs_sim_create(scenario, &sim, &err) != VS_OK)
		fail_msg("%s: %s, in:\n%s", err.where, err.message, yaml);
	vs_scenario_free(scenario);

	char *json = json_text_of(vs_sim_run(sim));
	json_t *result = keep(&results, json_loads(json, JSON_REJECT_DUPLICATES, NULL));

	free(json);
	vs_sim_free(sim);
	return result;
}

json_t *check_with(const char *yaml, const char *const *changes)
{
	struct vs_scenario *scenario = scenario_with(yaml, changes);
	struct vs_sim *sim = NULL;
	struct vs_error err;
	FILE *out = tmpfile();

	if (vs_sim_plan(scenario, &sim, &err) != VS_OK)
		fail_msg("%s: %s, in:\n%s", err.where, err.message, yaml);
	vs_scenario_free(scenario);
	assert_int_equal(vs_write_json(&(struct vs_subject){ VS_OF_CHECK, .result = vs_sim_inspect(sim) }, out, &err),
			 VS_OK);
	vs_sim_free(sim);
	rewind(out);

	json_t *result = keep(&results, json_loadf(out, JSON_REJECT_DUPLICATES, NULL));

	fclose(out);
	return result;
}

struct vs_error error_with(const char *yaml, const char *const *changes)
{
	struct vs_scenario *scenario = scenario_with(yaml, changes);
	struct vs_sim *sim = NULL;
	struct vs_error err = { 0 };

	if (vs_sim_create(scenario, &sim, &err) != VS_BAD_INPUT)
		fail_msg("this was accepted:\n%s", yaml);
	vs_scenario_free(scenario);
	assert_true(err.remedy[0]);
	return err;
}

json_t *at(json_t *root, const char *path)
{
	for (const char *rest = path; *rest && root;) {
		size_t length = strcspn(rest, ".");

		root = json_is_array(root) ? json_array_get(root, strtoul(rest, NULL, 10))
					   : json_object_get(root, text("%.*s", (int)length, rest));
		rest += length + (rest[length] == '.');
	}
	if (!root)
		fail_msg("the result has no %s", path);
	return root;
}

double number_at(json_t *root, const char *path)
{
	if (!json_is_number(at(root, path)))
		fail_msg("%s is not a number", path);
	return json_number_value(at(root, path));
}

const char *string_at(json_t *root, const char *path)
{
	assert_true(json_is_string(at(root, path)));
	return json_string_value(at(root, path));
}

double time_of(json_t *result)
{
	assert_string_equal(string_at(result, "status"), "completed");
	assert_true(number_at(result, "jobs.0.time_us") >= number_at(result, "jobs.0.bound_us"));
	return number_at(result, "time_us");
}

static json_t *item_with(json_t *list, const char *key, const char *value)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (strcmp(string_at(json_array_get(list, i), key), value) == 0)
			return json_array_get(list, i);
	return NULL;
}

json_t *port_named(json_t *result, const char *name)
{
	json_t *port = item_with(at(result, "ports"), "port", name);

	if (!port)
		fail_msg("the port %s was not used", name);
	return port;
}

json_t *finding_coded(json_t *result, const char *code)
{
	return item_with(at(result, "findings"), "code", code);
}

const char *findings_of(json_t *result)
{
	const char *list = "";

	for (size_t i = 0; i < json_array_size(at(result, "findings")); i++) {
		json_t *finding = json_array_get(at(result, "findings"), i);

		if (strcmp(string_at(finding, "severity"), "note") != 0)
			list = text("%s%s%s %s at %s", list, list[0] ? ", " : "", string_at(finding, "severity"),
				    string_at(finding, "code"), string_at(finding, "where"));
	}
	return list;
}

void check_between(double value, double least, double most, const char *what, const char *file, int line)
{
	if (value >= least && value <= most)
		return;
	print_error("%s is %.12g, not between %.12g and %.12g\n", what, value, least, most);
	_fail(file, line);
}

void check_contains(const char *whole, const char *part, const char *file, int line)
{
	if (strstr(whole, part))
		return;
	print_error("\"%s\" does not contain \"%s\"\n", whole, part);
	_fail(file, line);
}
