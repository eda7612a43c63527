/* The four signals that the shim lives on. The program can neither block them nor take them over, and gets those that
 * are not the shim's. */
#include "exec/preload/shim.h"

enum {
	HAS_RESTORER = 0x04000000,
	FROM_DISPATCH = 2, /* SYS_USER_DISPATCH */
};

struct vs_kept_actions vs_kept_actions;

static uint64_t without_own(uint64_t mask)
{
	return mask & ~(vs_signal_bit(SIGSYS) | vs_signal_bit(SIGSEGV) | vs_signal_bit(SIGTRAP) |
			vs_signal_bit(VS_PROBE_SIGNAL));
}

static bool is_kept(long signal)
{
	return signal >= 1 && signal <= SIGSYS && !without_own(vs_signal_bit((int)signal));
}

static void set_mask(uint64_t mask)
{
	VS_KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, VS_SIGSET_BYTES);
}

static void hand_to_program(int signal, siginfo_t *info, ucontext_t *context)
{
	struct vs_action action = vs_kept_actions.of[signal];
	bool is_default = action.handler == SIG_DFL;

	if (is_default || action.handler == SIG_IGN) {
		if (signal == VS_PROBE_SIGNAL || (!is_default && info->si_code <= 0))
			return;
		VS_KERNEL(SYS_rt_sigaction, signal, &(struct vs_action){ 0 }, 0, VS_SIGSET_BYTES);
		VS_KERNEL(SYS_tgkill, VS_KERNEL(SYS_getpid), VS_KERNEL(SYS_gettid), signal);
		return;
	}
	if (action.flags & SA_RESETHAND)
		vs_kept_actions.of[signal].handler = SIG_DFL;
	set_mask(without_own(*(uint64_t *)(void *)&context->uc_sigmask | action.mask));
	((void (*)(int, siginfo_t *, void *))action.handler)(signal, info, context);
}

/* Returns false if the instruction is neither rdtsc nor rdtscp. */
static bool give_counter(ucontext_t *context)
{
	greg_t *registers = context->uc_mcontext.gregs;
	const uint8_t *code = (void *)registers[REG_RIP];
	bool names_core = code[0] == 0x0f && code[1] == 0x01 && code[2] == 0xf9;

	if (!names_core && !(code[0] == 0x0f && code[1] == 0x31))
		return false;
	vs_end_probe(context);

	uint64_t counter = vs_read_counter();

	registers[REG_RAX] = (uint32_t)counter;
	registers[REG_RDX] = (greg_t)(counter >> 32);
	if (names_core)
		registers[REG_RCX] = 0;
	registers[REG_RIP] += 2 + names_core;
	return true;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	if (signal == SIGSYS && info->si_code == FROM_DISPATCH)
		vs_dispatch(context, info->si_syscall);
	else if (signal == VS_PROBE_SIGNAL && info->si_code == SI_TKILL && info->si_pid == vs_board->server)
		vs_begin_probe(context, false);
	else if (signal == VS_PROBE_SIGNAL && info->si_code == SI_TIMER && info->si_value.sival_ptr == &vs_self)
		vs_begin_probe(context, true);
	else if (signal == SIGTRAP && info->si_code == TRAP_TRACE)
		vs_step_probe(context);
	else if (!(signal == SIGSEGV && info->si_code == SI_KERNEL && give_counter(context)))
		hand_to_program(signal, info, context);
}

void vs_take_signals(void)
{
	uint64_t own = ~without_own(UINT64_MAX);

	for (int signal = 1; signal <= SIGSYS; signal++) {
		struct vs_action action = {
			.handler = (void *)on_signal,
			.flags = SA_SIGINFO | SA_RESTART | SA_NODEFER | HAS_RESTORER |
				 (signal == SIGSEGV ? SA_ONSTACK : 0),
			.restorer = vs_return_from_signal,
			.mask = ~(vs_signal_bit(SIGSYS) | vs_signal_bit(SIGSEGV)),
		};

		if (is_kept(signal))
			VS_KERNEL(SYS_rt_sigaction, signal, &action, &vs_kept_actions.of[signal], VS_SIGSET_BYTES);
	}
	VS_KERNEL(SYS_rt_sigprocmask, SIG_UNBLOCK, &own, 0, VS_SIGSET_BYTES);
}

long vs_pass(struct vs_syscall *call)
{
	set_mask(*vs_program_mask(call) | vs_signal_bit(VS_PROBE_SIGNAL));

	long result = vs_direct(call);

	set_mask(~(vs_signal_bit(SIGSYS) | vs_signal_bit(SIGSEGV)));
	return result;
}

long vs_sys_sigaction(struct vs_syscall *call)
{
	struct vs_action *old = (void *)call->a[2];
	struct vs_action wanted = { 0 };

	if (call->a[1]) {
		wanted = *(struct vs_action *)call->a[1];
		wanted.mask = without_own(wanted.mask);
	}
	if (!is_kept(call->a[0]))
		return VS_KERNEL(SYS_rt_sigaction, call->a[0], call->a[1] ? &wanted : NULL, old, call->a[3]);
	if (old)
		*old = vs_kept_actions.of[call->a[0]];
	if (call->a[1])
		vs_kept_actions.of[call->a[0]] = wanted;
	return 0;
}

/* The return from the handler sets the mask, as it does the alternate stack. */
long vs_sys_sigprocmask(struct vs_syscall *call)
{
	const uint64_t *given = (void *)call->a[1];
	uint64_t *mask = vs_program_mask(call);
	uint64_t old = *mask;

	if (call->a[3] != VS_SIGSET_BYTES || (given && (unsigned)call->a[0] > SIG_SETMASK))
		return -EINVAL;
	if (given && (int)call->a[0] == SIG_UNBLOCK)
		*mask &= ~*given;
	else if (given)
		*mask = without_own(*given | ((int)call->a[0] == SIG_BLOCK ? old : 0));
	if (call->a[2])
		*(uint64_t *)call->a[2] = old;
	return 0;
}

long vs_sys_sigaltstack(struct vs_syscall *call)
{
	long result = vs_direct(call);

	VS_KERNEL(SYS_sigaltstack, 0, &call->context->uc_stack);
	return result;
}

long vs_sys_sigreturn(struct vs_syscall *call)
{
	call->context->uc_mcontext.gregs[REG_RIP] = (greg_t)vs_return_from_signal;
	return 0;
}

long vs_sys_kill(struct vs_syscall *call)
{
	vs_did(VS_DID_SIGNAL);
	return vs_direct(call);
}

static long take_pending(uint64_t signals, long info)
{
	return VS_KERNEL(SYS_rt_sigtimedwait, &signals, info, &(struct timespec){ 0 }, VS_SIGSET_BYTES);
}

long vs_interruption(const struct vs_syscall *call, const struct vs_blocking *blocking)
{
	uint64_t mask = without_own(blocking->mask ? *blocking->mask : *vs_program_mask(call));
	uint64_t pending = 0;

	VS_KERNEL(SYS_rt_sigpending, &pending, VS_SIGSET_BYTES);
	for (pending = without_own(pending & ~mask); pending; pending &= pending - 1) {
		int signal = __builtin_ctzll(pending) + 1;
		struct vs_action action = { 0 };

		VS_KERNEL(SYS_rt_sigaction, signal, 0, &action, VS_SIGSET_BYTES);
		/* The kernel keeps a blocked signal even if it is to be ignored. */
		if (action.handler == SIG_IGN ||
		    (action.handler == SIG_DFL && (signal == SIGCHLD || signal == SIGWINCH || signal == SIGCONT))) {
			take_pending(vs_signal_bit(signal), 0);
			continue;
		}
		if (blocking->mask && action.handler != SIG_DFL) {
			mask |= vs_signal_bit(VS_PROBE_SIGNAL);
			return VS_KERNEL(SYS_rt_sigsuspend, &mask, VS_SIGSET_BYTES);
		}
		if (action.handler == SIG_DFL) {
			/* It ends the process, or stops it for a while. */
			set_mask(~(vs_signal_bit(signal) | vs_signal_bit(SIGSYS) | vs_signal_bit(SIGSEGV)));
			set_mask(~(vs_signal_bit(SIGSYS) | vs_signal_bit(SIGSEGV)));
			continue;
		}
		return blocking->restarts && action.flags & SA_RESTART ? VS_RESTART : -EINTR;
	}
	return 0;
}

long vs_sys_await_signal(struct vs_syscall *call)
{
	bool takes = call->number == SYS_rt_sigtimedwait;
	struct vs_blocking blocking = {
		.wait = { .deadline = takes ? vs_deadline((void *)call->a[2], false) : VS_NEVER,
			  .what = "for a signal" },
		.mask = call->number == SYS_rt_sigsuspend ? (void *)call->a[0] : NULL,
	};
	long result = 0;

	while (!result) {
		long signal = takes ? take_pending(without_own(*(uint64_t *)call->a[0]), call->a[1]) : 0;

		result = signal > 0 ? signal : vs_block(call, &blocking);
	}
	return result == -ETIMEDOUT ? -EAGAIN : result;
}
