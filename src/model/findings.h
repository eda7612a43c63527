/* findings.h: named faults, and the one table of their codes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum vs_severity {
	VS_NOTE,
	VS_WARNING,
	VS_ERROR
};

enum vs_finding_code {
	VS_LOSSY_PRIORITY,
	VS_PFC_MISMATCH,
	VS_TRUST_MISMATCH,
	VS_MTU_MISMATCH,
	VS_ECN_OFF,
	VS_ECN_ABOVE_XOFF,
	VS_HEADROOM_TOO_SMALL,
	VS_CYCLIC_DEPENDENCY,
	VS_DEADLOCK,
	VS_PAUSE_STORM,
	VS_VICTIM_FLOW,
	VS_CONGESTED,
	VS_ECMP_COLLISION,
	VS_MISCABLED,
	VS_DEGRADED_LINK,
	VS_LINK_ERRORS,
	VS_UNREACHABLE,
	VS_NO_SUBNET_MANAGER,
	VS_LINK_TYPE_MISMATCH,
	VS_FAULT_UNUSED,
	VS_SHARP_FALLBACK,
	VS_RETRY_EXCEEDED,
	VS_PACKET_LOSS,
	VS_BAD_ICRC,
	VS_JOB_FAILED,
	VS_GID_MISMATCH,
	VS_GPUDIRECT_OFF,
	VS_PCIE_LIMIT,
	VS_NUMA_IS_REMOTE,
	VS_SOCKET_FALLBACK,
	VS_BELOW_EXPECTED,
	VS_SLOW_NODE,
	VS_VERSION_MISMATCH,
	VS_ENV_IGNORED,
	VS_FINDING_CODES,
};

struct vs_finding_info {
	const char *name;
	enum vs_severity severity; /* at worst */
	const char *help;
};

struct vs_finding {
	enum vs_finding_code code;
	enum vs_severity severity;
	char *where, *message;
	const char *remedy;
	uint64_t cause; /* the rule's own */
	size_t alike;	/* further cases of that cause */
};

struct vs_findings {
	struct vs_finding *items;
	size_t count;
};

extern const struct vs_finding_info vs_finding_table[VS_FINDING_CODES];
extern const char *const vs_severity_names[];

/* Returns true, and counts it, if a finding has this code and cause, or if the code has enough findings. */
bool vs_findings_absorb(struct vs_findings *findings, enum vs_finding_code code, uint64_t cause);
/* Copies where, takes over message, and borrows remedy. The result is good until the next call. */
struct vs_finding *vs_findings_add(struct vs_findings *findings, enum vs_finding_code code, uint64_t cause,
				   const char *where, char *message, const char *remedy);
/* Puts the worst first, and says in each message how many are alike. */
void vs_findings_close(struct vs_findings *findings);
/* The same, with the lowest rank first. */
void vs_findings_close_by(struct vs_findings *findings, size_t (*rank_of)(const struct vs_finding *finding));
bool vs_findings_have_error(const struct vs_findings *findings);
void vs_findings_free(struct vs_findings *findings);
