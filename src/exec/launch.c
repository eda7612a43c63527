/* Starts the command, with the shim and with what MPI and UCX need to know. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

#include "exec/world.h"

enum {
	CANNOT_RUN = 126,
	NOT_FOUND = 127
};

static bool has_interpreter(int file, const Elf64_Ehdr *header)
{
	for (size_t i = 0; i < header->e_phnum; i++) {
		Elf64_Phdr part;

		if (pread(file, &part, sizeof part, (off_t)(header->e_phoff + i * sizeof part)) == sizeof part &&
		    part.p_type == PT_INTERP)
			return true;
	}
	return false;
}

const char *vs_obstacle_in(const char *path)
{
	const char *obstacle = NULL;
	Elf64_Ehdr header;
	struct stat info;

	if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
		return NULL;
	if ((info.st_mode & S_ISUID && info.st_uid != getuid()) || (info.st_mode & S_ISGID && info.st_gid != getgid()))
		return "is setuid or setgid";

	int file = open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return NULL;
	if (read(file, &header, sizeof header) == sizeof header && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0) {
		if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
			obstacle = "is not built for x86-64";
		else if (!has_interpreter(file, &header) && !strstr(path, "/ld-linux"))
			obstacle = "is statically linked";
	}
	close(file);
	return obstacle;
}

/* As execvp finds it. The caller frees it. */
static char *find_program(const char *name)
{
	char *folders = vs_strdup(strchr(name, '/') || !getenv("PATH") ? "" : getenv("PATH"));
	char *found = NULL;

	for (char *rest = folders; rest && !found;) {
		const char *folder = strsep(&rest, ":");

		found = vs_format("%s%s%s", folder, *folder ? "/" : "", name);
		if (access(found, X_OK) != 0) {
			free(found);
			found = NULL;
		}
	}
	free(folders);
	return found;
}

int vs_exec_become(char **command)
{
	char *path = find_program(command[0]);
	const char *obstacle = path ? vs_obstacle_in(path) : NULL;
	struct vs_error err;
	int status = path || access(command[0], F_OK) == 0 ? CANNOT_RUN : NOT_FOUND;

	free(path);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	if (obstacle) {
		vs_error_fill(&err, VS_NOWHERE, "use a dynamically linked x86-64 build, without setuid or setgid",
			      "'%.300s' %s, so the simulated devices cannot be loaded into it", command[0], obstacle);
	} else {
		execvp(command[0], command);

		vs_error_fill(&err, VS_NOWHERE, "check its name, and that it is installed",
			      "'%.300s' cannot be run: %s", command[0], strerror(status == NOT_FOUND ? ENOENT : errno));
	}
	vs_error_print(&err, stderr);
	return status;
}

static void put_variable(const char *name, char *value, bool replaces)
{
	setenv(name, value, replaces);
	free(value);
}

static void set_environment(const struct vs_board *board, int board_file)
{
	/* What the user has set wins over these. */
	static const char *const defaults[][2] = {
		/* Shared memory and TCP would pass the fabric by. */
		{ "UCX_TLS", "rc_verbs,ud_verbs,self" },
		/* Or UCX would give both its rails to one NDR port. */
		{ "UCX_IB_NUM_PATHS", "1" },
		{ "OMPI_MCA_pml", "ucx" },
		{ "OMPI_MCA_pml_ucx_tls", "any" },
		{ "OMPI_MCA_pml_ucx_devices", "any" },
		{ "OMPI_MCA_btl", "self" },
		{ "OMPI_MCA_osc", "ucx" },
		{ "OMPI_MCA_plm_rsh_agent", "verbsim-rsh" },
		/* The hosts share this machine's cores, and a container's user is often root. */
		{ "OMPI_MCA_hwloc_base_binding_policy", "none" },
		{ "OMPI_ALLOW_RUN_AS_ROOT", "1" },
		{ "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1" },
		{ "HWLOC_COMPONENTS", "-x86,-gl,-opencl" },
	};
	const char *preload = getenv("LD_PRELOAD");

	/* What OpenSM remembers of this fabric must not mix with a real one's. */
	setenv("OSM_CACHE_DIR", board->root, false);
	setenv("OSM_TMP_DIR", board->root, false);
	for (size_t i = 0; i < VS_COUNT(defaults); i++)
		setenv(defaults[i][0], defaults[i][1], false);
	put_variable("OMPI_MCA_orte_default_hostfile", vs_format("%s/slots", board->root), false);
	put_variable("OMPI_MCA_orte_tmpdir_base", vs_strdup(board->root), false);
	/* Debian keeps ibstat and its kin in /usr/sbin, which is not on a user's path. */
	put_variable("PATH",
		     vs_format("%s/bin:%s:/usr/sbin", board->root, getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin"),
		     true);
	put_variable("LD_PRELOAD", vs_format("%s%s%s", preload ? preload : "", preload ? ":" : "", board->shim), true);
	put_variable(VS_BOARD_VARIABLE, vs_format("/proc/%d/fd/%d", board->server, board_file), true);
}

enum vs_status vs_launch(struct vs_world *world, struct vs_error *err)
{
	struct vs_process unborn = { 0 };

	fflush(NULL);
	world->board->slot_count = 1;
	/* It loads as if it had the turn, and then asks for it. */
	world->board->slots[0].turn = VS_GRANTED;
	world->first = fork();
	if (world->first < 0)
		return vs_error_at(err, VS_NOWHERE, "end some processes", "no process could be started: %s",
				   strerror(errno));
	if (!world->first) {
		world->board->slots[0].tid = getpid();
		/* Addresses can decide the order in which a program does things. */
		personality((unsigned)personality(UINT32_MAX) | ADDR_NO_RANDOMIZE);
		set_environment(world->board, world->board_file);
		_exit(vs_exec_become(world->options->command));
	}
	struct vs_thread *thread = vs_add_thread(world, &unborn);

	vs_adopt(thread, world->first, 0);
	thread->is_loading = true;
	if (vs_await_return(world, thread) == VS_HAS_GONE)
		vs_bury(world, thread, false);
	else
		vs_detach(world, thread);
	return VS_OK;
}
