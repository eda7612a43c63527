/* shim.h: the library that every served program gets first. It plays the kernel.
 *
 * Syscall User Dispatch turns each of the program's system calls into a SIGSYS, so nothing slips past inside libc. The
 * handler runs with the program's signals blocked, and calls nothing in libc that makes a system call. */
#pragma once

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

#include "base/util.h"
#include "exec/board.h"

#define VS_EXPORT __attribute__((visibility("default")))

/* Computation is free, and whatever can be repeated in a loop has a price. An empty poll pays when it parks. */
#define VS_CLOCK_PRICE (5 * VS_NS)
#define VS_COMPLETION_PRICE (10 * VS_NS)
#define VS_SYSCALL_PRICE (50 * VS_NS)
#define VS_CONTROL_PRICE (5 * VS_US) /* of making, changing or destroying an object */

enum {
	VS_RESTART = -512, /* a result: make the call again once a signal has been handled */
	VS_STEPS = 48,
	VS_SIGSET_BYTES = 8,
};

/* What code outside the handler asks of it. */
enum vs_own_syscall {
	VS_SYS_YIELD = VS_COMMAND_SYSCALL + 1,
	VS_SYS_PARK,
};

struct vs_probe {
	uint32_t steps;
	bool is_on;
	uint64_t states[VS_STEPS];
	greg_t first[NGREG];
	uint32_t laps, changed; /* times that it came back to the first instruction, and the registers that differed */
	uint64_t last_spin;	/* its state */
	greg_t spins_at;	/* in a loop that has proved to be a spin */
	bool counts;		/* that loop */
	int timer;		/* from 1 */
	uint32_t chances;	/* that are left for the timer to find it there again */
};

struct vs_self {
	struct vs_slot *slot; /* NULL in a thread that is not served */
	vs_time now;
	vs_time idle_since;
	uint32_t empty_polls, parks, clock_reads;
	bool has_read_clock; /* since it last parked */
	long helper;	     /* a sanitizer's process in this memory, while it lives */
	struct vs_probe probe;
};

extern _Thread_local struct vs_self vs_self __attribute__((tls_model("initial-exec")));
extern struct vs_board *vs_board;
extern char vs_board_setting[80];

struct vs_syscall {
	long number, a[6];
	ucontext_t *context;
};

typedef long vs_service(struct vs_syscall *call);

/* kernel.S, the only place whose system calls reach the kernel. */
long vs_kernel(long number, long a, long b, long c, long d, long e, long f);
/* The child calls vs_start_child with its stack pointer. */
long vs_clone(long flags, void *stack, long parent_tid, long child_tid, long tls);
void vs_return_from_signal(void);
_Noreturn void vs_resume(const ucontext_t *context);
/* Makes a system call as the program would, which comes to the handler. */
long vs_trap(long number, long a);
extern const char vs_kernel_start[], vs_kernel_end[];

#define VS_SIX(number, a, b, c, d, e, f, ...)                                                                          \
	vs_kernel(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define VS_KERNEL(...) VS_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline long vs_direct(const struct vs_syscall *call)
{
	return vs_kernel(call->number, call->a[0], call->a[1], call->a[2], call->a[3], call->a[4], call->a[5]);
}

static inline uint64_t vs_signal_bit(int signal)
{
	return 1ULL << (signal - 1);
}

static inline uint64_t *vs_program_mask(const struct vs_syscall *call)
{
	return (uint64_t *)(void *)&call->context->uc_sigmask;
}

/* start.c */
void vs_start_dispatch(void);
void vs_trap_counter(bool is_trapped);
/* Writes the number at to, and returns the end. */
char *vs_put_number(char *to, uint64_t number);

/* turns.c */
void vs_post(enum vs_call call);
long vs_await(void);
long vs_ask(enum vs_call call, long a, long b, long c);
long vs_ask_with(enum vs_call call, long a, const void *data, size_t size);
void vs_did(enum vs_deed deed);
/* The thread has got somewhere, and is not spinning. */
void vs_worked(void);
bool vs_must_yield(vs_time slack);
void vs_found_nothing(void);
extern _Atomic uint32_t vs_polled_queues;
/* Returns whether a completion or a remote write woke it. */
long vs_park(enum vs_wait_kind kind);

struct vs_blocking {
	struct vs_wait wait;
	const uint64_t *mask; /* in place of the program's; or NULL */
	bool restarts;	      /* after a handler with SA_RESTART */
};

/* Returns 0 when the call is worth trying again, -ETIMEDOUT, -EINTR or VS_RESTART. */
long vs_block(struct vs_syscall *call, struct vs_blocking *blocking);
long vs_block_until_ready(struct vs_syscall *call, int file, short events);

/* clock.c */
/* VS_NEVER for NULL. */
vs_time vs_deadline(const struct timespec *time, bool is_absolute);
struct timespec vs_span(vs_time span);
uint64_t vs_read_counter(void);
vs_service vs_sys_clock, vs_sys_sleep, vs_sys_alarm, vs_sys_itimer, vs_sys_timer_create, vs_sys_timer,
	vs_sys_timerfd_create;

/* signals.c */
struct vs_action {
	void *handler;
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

/* The program's actions for the signals that the shim keeps. */
struct vs_kept_actions {
	struct vs_action of[SIGSYS + 1];
};

extern struct vs_kept_actions vs_kept_actions;
void vs_take_signals(void);
/* What a waiting call gives for the signals that are pending, or 0. */
long vs_interruption(const struct vs_syscall *call, const struct vs_blocking *blocking);
/* Leaves it to the kernel, with the program's signals able to interrupt it. */
vs_service vs_pass;
vs_service vs_sys_sigaction, vs_sys_sigprocmask, vs_sys_sigreturn, vs_sys_sigaltstack, vs_sys_await_signal, vs_sys_kill;

/* probe.c */
/* Has a thread that often spins probe itself shortly, since the server is slow to. */
void vs_expect_spin(void);
void vs_stop_expecting(void);
void vs_begin_probe(ucontext_t *context, bool is_expected);
void vs_step_probe(ucontext_t *context);
void vs_end_probe(ucontext_t *context);

/* dispatch.c */
void vs_dispatch(ucontext_t *context, long number);

/* waits.c */
vs_service vs_sys_poll, vs_sys_select, vs_sys_epoll, vs_sys_futex, vs_sys_wait, vs_sys_lock;

/* transfers.c */
vs_service vs_sys_read, vs_sys_write, vs_sys_close;

/* paths.c */
vs_service vs_sys_path, vs_sys_open, vs_sys_stat;

/* devices.c */
/* 0 unless the descriptor is marked. */
uint64_t vs_marked_file(long file);
/* Takes a result that is a descriptor of the server's. */
long vs_open_from_server(long result, long flags);
long vs_device_control(struct vs_syscall *call);
long vs_device_read(struct vs_syscall *call, uint64_t key, void *to, size_t size, bool peeks);
long vs_device_write(struct vs_syscall *call, uint64_t key, const void *from, size_t size);

/* sockets.c */
vs_service vs_sys_socket, vs_sys_bind, vs_sys_connect, vs_sys_name, vs_sys_accept, vs_sys_socket_option, vs_sys_send,
	vs_sys_receive, vs_sys_ioctl;

/* processes.c */
_Noreturn void vs_start_child(void *stack);
vs_service vs_sys_clone, vs_sys_exec, vs_sys_exit;
