#include "cli/cli.h"
#include "sim/sim.h"

int vs_command_show(int argc, char **argv)
{
	static const struct argp_child children[] = { { .argp = &vs_input_argp }, { 0 } };
	static const struct argp argp = {
		.doc = "Print the scenario with every default and model filled in, and where each value came from.",
		.children = children,
	};
	struct vs_input_options options = { 0 };
	struct vs_sim *sim = NULL;
	struct vs_error err;

	argp_parse(&argp, argc, argv, 0, NULL, &options);

	enum vs_status status = vs_sim_plan(options.scenario, &sim, &err);

	if (status == VS_OK) {
		vs_config_show(sim->config, stdout);
		status = vs_check_written(stdout, &err);
	}
	vs_sim_free(sim);
	vs_scenario_free(options.scenario);
	return vs_exit_status(status, &err);
}

int vs_command_schema(int argc, char **argv)
{
	static const struct argp argp = { .doc = "Print the JSON Schema of scenarios, for an editor." };
	struct vs_error err;

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	return vs_exit_status(vs_write_schema(stdout, &err), &err);
}
