/* exec.h: runs an unmodified program, and all that it starts, on the hosts of a simulated fabric. */
#pragma once

#include "sim/sim.h"

struct vs_exec_options {
	char **command;
	uint32_t longest_copied; /* a longer message carries only its length */
};

struct vs_exec_ending {
	int status;
	bool is_natural; /* the command ended by itself */
};

/* sim must not have run, and is left at the time when the programs had gone. Notices go to standard error. */
enum vs_status vs_exec(struct vs_sim *sim, const struct vs_exec_options *options, struct vs_exec_ending *ending,
		       struct vs_error *err);

/* These are for a program that is inside a run. */
bool vs_exec_is_inside(void);
enum vs_status vs_exec_move_to(const char *host, struct vs_error *err);
enum vs_status vs_exec_add_fault(const char *yaml, struct vs_error *err);
enum vs_status vs_exec_dump(const char *folder, struct vs_error *err);
/* Replaces this process by the command. Returns the status that a shell would give if it cannot, having said why. */
int vs_exec_become(char **command);
