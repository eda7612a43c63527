/* The commands that work inside `verbsim exec`. */
#include <string.h>

#include "cli/cli.h"
#include "exec/exec.h"

struct words {
	char **first;
	int least, most;
	const char *lack;
};

/* What follows the first word is not for this program. */
static error_t parse(int key, char *argument, struct argp_state *state)
{
	struct words *words = state->input;
	int count = state->argc - state->next + 1;

	(void)argument;
	if (key != ARGP_KEY_ARG && key != ARGP_KEY_NO_ARGS)
		return ARGP_ERR_UNKNOWN;
	if (key == ARGP_KEY_NO_ARGS || count < words->least || count > words->most)
		argp_error(state, "%s", words->lack);
	words->first = state->argv + state->next - 1;
	state->next = state->argc;
	return 0;
}

int vs_command_on(int argc, char **argv)
{
	static const struct argp argp = { NULL, parse, "HOST COMMAND...",
					  .doc = "Inside 'verbsim exec': run a program on another host." };
	struct words words = { NULL, 2, argc, "give a host and a command, as in 'verbsim on h1 ibstat'" };
	struct vs_error err;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &words);

	enum vs_status status = vs_exec_move_to(words.first[0], &err);
	bool has_dashes = strcmp(words.first[1], "--") == 0 && words.first[2];

	return status == VS_OK ? vs_exec_become(words.first + 1 + has_dashes) : vs_exit_status(status, &err);
}

int vs_command_fault(int argc, char **argv)
{
	static const struct argp argp = {
		NULL, parse, "FAULT",
		.doc = "Inside 'verbsim exec': add a fault, written as in a scenario. Its 'at' counts from now."
	};
	struct words words = { NULL, 1, 1, "give one fault, in quotes, as in verbsim fault '{link: h1, down: true}'" };
	struct vs_error err;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &words);
	return vs_exit_status(vs_exec_add_fault(words.first[0], &err), &err);
}

int vs_command_dump(int argc, char **argv)
{
	static const struct argp argp = { NULL, parse, "DIR",
					  .doc = "Inside 'verbsim exec': write what --dump would, now." };
	struct words words = { NULL, 1, 1, "give one folder" };
	struct vs_error err;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &words);
	return vs_exit_status(vs_exec_dump(words.first[0], &err), &err);
}
