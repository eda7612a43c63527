/* sharing.h: a run's nodes among threads and processes, and its findings back in one place. */
#pragma once

#include "sim/sim.h"

/* By node: its rank. NULL for one process. */
uint16_t *vs_sim_homes(const struct vs_sim *sim);
void vs_sim_share_engine(struct vs_sim *sim);
/* At the end, on every rank. Rank 0 then has all that vs_sim_conclude reads. */
void vs_sim_gather(struct vs_sim *sim);
/* With VERBSIM_SPLIT set, prints the work and traffic of the run's windows. */
void vs_sim_print_figures(const struct vs_sim *sim);
