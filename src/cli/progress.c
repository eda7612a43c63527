#include <string.h>
#include <unistd.h>

#include "base/thread.h"
#include "cli/cli.h"
#include "sim/sim.h"

enum {
	EVENTS_BETWEEN_LOOKS = 200000,
	BAR_WIDTH = 24
};

#define SECONDS_BETWEEN_DRAWS 0.2

static void draw(const struct vs_sim *sim, double elapsed)
{
	vs_time now = 0;
	double share = vs_sim_progress(sim, &now);
	char bar[BAR_WIDTH + 1] = "";

	memset(bar, '#', (size_t)(share * BAR_WIDTH));
	fprintf(stderr, "\r[%-*s] %3.0f%%  %.0f us simulated in %.0f s\033[K", BAR_WIDTH, bar, 100 * share,
		vs_to_us(now), elapsed);
}

const struct vs_result *vs_run_with_progress(struct vs_sim *sim)
{
	if (!isatty(STDERR_FILENO))
		return vs_sim_run(sim);

	double started = vs_wall_seconds();
	double drawn = started;

	while (!vs_sim_advance(sim, VS_NEVER, EVENTS_BETWEEN_LOOKS)) {
		double now = vs_wall_seconds();

		if (now - drawn >= SECONDS_BETWEEN_DRAWS) {
			draw(sim, now - started);
			drawn = now;
		}
	}
	if (drawn > started)
		fputs("\r\033[K", stderr);
	return &sim->result;
}
