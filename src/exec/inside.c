/* How a command inside a run speaks to its server. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "exec/board.h"
#include "exec/exec.h"

bool vs_exec_is_inside(void)
{
	return getenv(VS_BOARD_VARIABLE) && syscall(VS_COMMAND_SYSCALL, VS_CALL_YIELD, "", 0) == 0;
}

static enum vs_status command(enum vs_call call, const char *text, struct vs_error *err)
{
	char data[VS_SLOT_BYTES] = "";

	if (!vs_exec_is_inside())
		return vs_error_at(err, VS_NOWHERE, "start a shell there with 'verbsim exec -- bash'",
				   "this command works only inside 'verbsim exec'");
	if (snprintf(data, sizeof data, "%s", text) >= (int)sizeof data)
		return vs_error_at(err, VS_NOWHERE, "shorten it", "the argument is past the limit of %zu bytes",
				   sizeof data - 1);

	long status = syscall(VS_COMMAND_SYSCALL, call, data, sizeof data);

	memcpy(err, data, sizeof *err);
	return status ? VS_BAD_INPUT : VS_OK;
}

enum vs_status vs_exec_move_to(const char *host, struct vs_error *err)
{
	return command(VS_CALL_MOVE, host, err);
}

enum vs_status vs_exec_add_fault(const char *yaml, struct vs_error *err)
{
	return command(VS_CALL_FAULT, yaml, err);
}

/* The server has another working directory. */
enum vs_status vs_exec_dump(const char *folder, struct vs_error *err)
{
	char *here = folder[0] == '/' ? NULL : get_current_dir_name();
	char *path = vs_format("%s%s%s", here ? here : "", here ? "/" : "", folder);
	enum vs_status status = command(VS_CALL_DUMP, path, err);

	free(here);
	free(path);
	return status;
}
