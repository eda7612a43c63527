#include <stdlib.h>

#include "cli/cli.h"

struct run {
	struct vs_sim *sim;
	const struct vs_result *result;
};

static enum vs_status simulate(void *context, struct vs_capture *capture, struct vs_error *err)
{
	struct run *run = context;

	(void)capture;
	(void)err;
	run->result = vs_run_with_progress(run->sim);
	return VS_OK;
}

int vs_command_run(int argc, char **argv)
{
	static const struct argp_child children[] = { { .argp = &vs_capturing_argp }, { 0 } };
	static const struct argp argp = { .doc = "Simulate a scenario, and print its results and findings.",
					  .children = children };
	struct vs_capturing_options options = { 0 };
	struct vs_error err;
	struct vs_error later_error;

	argp_parse(&argp, argc, argv, 0, NULL, &options);

	struct run run = { 0 };
	enum vs_status status = vs_sim_create(options.common.input.scenario, &run.sim, &err);

	vs_scenario_free(options.common.input.scenario);
	if (status == VS_OK)
		status = vs_with_capture(&options, "h0", run.sim, simulate, &run, &err);
	struct vs_subject subject = { VS_OF_RUN, options.common.input.name, .result = run.result };

	/* A capture that failed does not take the result with it. */
	if (status == VS_OK)
		status = vs_write_output(&options.common.output, subject, &err);
	else if (run.result)
		vs_write_output(&options.common.output, subject, &later_error);

	bool is_clean = run.result && vs_result_is_clean(run.result);

	vs_sim_free(run.sim);
	free(options.capture.taps);
	return status == VS_OK && !is_clean ? VS_EXIT_NOT_WELL : vs_exit_status(status, &err);
}
