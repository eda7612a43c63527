#include "cli/cli.h"
#include "report/report.h"

int vs_command_check(int argc, char **argv)
{
	static const struct argp_child children[] = { { .argp = &vs_options_argp }, { 0 } };
	static const struct argp argp = { .doc = "Find faults of design and configuration, without simulating.",
					  .children = children };
	struct vs_options options = { 0 };
	struct vs_sim *sim = NULL;
	struct vs_error err;

	argp_parse(&argp, argc, argv, 0, NULL, &options);

	enum vs_status status = vs_sim_plan(options.input.scenario, &sim, &err);

	vs_scenario_free(options.input.scenario);
	if (status != VS_OK)
		return vs_exit_status(status, &err);

	const struct vs_result *result = vs_sim_inspect(sim);
	bool is_clean = vs_result_is_clean(result);

	status = vs_write_output(&options.output,
				 (struct vs_subject){ VS_OF_CHECK, options.input.name, .result = result }, &err);
	vs_sim_free(sim);
	return status == VS_OK && !is_clean ? VS_EXIT_NOT_WELL : vs_exit_status(status, &err);
}
