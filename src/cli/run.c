#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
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

static const char *usual_tap = "h0";

static enum vs_status prepare(struct run *run, const struct vs_capturing_options *options, const struct vs_ranks *ranks,
			      struct vs_error *err)
{
	const struct vs_options *common = &options->common;
	struct vs_capture_options taps = options->capture.tap_count
						 ? options->capture
						 : (struct vs_capture_options){ &usual_tap, .tap_count = 1 };

	if (ranks && (common->fast_forwards || strcmp(common->input.name, "-") == 0))
		return vs_error_at(err, VS_NOWHERE, "use verbsim, or leave that out", "with several ranks, %s",
				   common->fast_forwards ? "--fast-forward does not work"
							 : "the scenario cannot be standard input");
	common->input.scenario->more_processes = ranks ? ranks->count - 1 : 0;
	VS_TRY(vs_sim_plan(common->input.scenario, &run->sim, err));

	bool *is_tap = options->pcap ? VS_NEW(bool, run->sim->graph.ports) : NULL;
	enum vs_status status = is_tap ? vs_place_taps(&run->sim->graph, &taps, is_tap, err) : VS_OK;
	uint32_t threads = common->threads ? common->threads : ranks ? 1 : vs_usable_cores();

	if (status == VS_OK)
		vs_sim_start(run->sim, common->input.scenario,
			     (struct vs_manner){ threads, common->fast_forwards, ranks, is_tap });
	free(is_tap);
	return status;
}

static enum vs_status run_and_write(struct run *run, const struct vs_capturing_options *options, struct vs_error *err)
{
	enum vs_status status = vs_with_capture(options, usual_tap, run->sim, simulate, run, err);
	struct vs_subject subject = { VS_OF_RUN, options->common.input.name, .result = run->result };
	struct vs_error later_error;

	if (status == VS_OK)
		return vs_write_output(&options->common.output, subject, err);
	/* A capture that failed does not take the result with it. */
	if (run->result)
		vs_write_output(&options->common.output, subject, &later_error);
	return status;
}

static void assist(struct vs_sim *sim, const struct vs_capturing_options *options)
{
	if (options->pcap)
		vs_fabric_forgo_plain_switches(&sim->fabric);
	if (options->common.output.html || options->common.output.csv)
		vs_sim_keep_series(sim);
	vs_sim_run(sim);
}

int vs_run_on_ranks(int argc, char **argv, const struct vs_ranks *ranks)
{
	static const struct argp_child children[] = { { .argp = &vs_capturing_argp }, { 0 } };
	static const struct argp argp = { .doc = "Simulate a scenario, and print its results and findings.",
					  .children = children };
	bool assists = ranks && ranks->own;
	struct vs_capturing_options options = { .common.output.is_elsewhere = assists, .may_skip = true };
	struct run run = { 0 };
	struct vs_error err;

	/* Rank 0 reads the command line first, so that a mistake is named once. */
	if (assists)
		vs_ranks_first(ranks, false);
	argp_parse(&argp, argc, argv, 0, NULL, &options);
	if (ranks && !assists)
		vs_ranks_first(ranks, false);

	enum vs_status status = prepare(&run, &options, ranks, &err);
	uint32_t failed = ranks ? vs_ranks_first(ranks, status != VS_OK) : 0;
	int exit_status = VS_EXIT_OK;

	vs_scenario_free(options.common.input.scenario);
	if (ranks && failed < ranks->count)
		exit_status = failed == ranks->own ? vs_exit_status(status, &err) : VS_EXIT_OK;
	else if (assists)
		assist(run.sim, &options);
	else
		exit_status = vs_exit_status(status == VS_OK ? run_and_write(&run, &options, &err) : status, &err);
	if (exit_status == VS_EXIT_OK && run.result && !vs_result_is_clean(run.result))
		exit_status = VS_EXIT_NOT_WELL;
	vs_sim_free(run.sim);
	free(options.capture.taps);
	return exit_status;
}

int vs_command_run(int argc, char **argv)
{
	return vs_run_on_ranks(argc, argv, NULL);
}
