#include "model/findings.h"

#include <stdlib.h>

#include "base/memory.h"

const char *const vs_severity_names[] = { "note", "warning", "error" };

enum {
	MOST_OF_A_CODE = 8
};

/* clang-format off */
const struct vs_finding_info vs_finding_table[VS_FINDING_CODES] = {
	{ "lossy-priority", VS_ERROR, "RDMA lands in a priority that PFC does not protect, where others are protected" },
	{ "pfc-mismatch", VS_ERROR, "One end of a cable pauses what the other does not stop, or its pauses run out" },
	{ "trust-mismatch", VS_ERROR, "One end of a cable goes by the DSCP and the other by the PCP" },
	{ "mtu-mismatch", VS_ERROR, "A port's MTU is too small for the packets; a warning if two NICs differ" },
	{ "ecn-off", VS_WARNING, "The congestion control needs marks that a switch does not make" },
	{ "ecn-above-xoff", VS_WARNING, "A port pauses before it marks" },
	{ "headroom-too-small", VS_ERROR, "A port's headroom is below the worst case, or does not fit in the buffer" },
	{ "cyclic-dependency", VS_ERROR, "Routes let buffers wait on each other; a warning unless the jobs' own routes do" },
	{ "deadlock", VS_ERROR, "Buffers wait on each other, or a job waits for packets that nothing will send again" },
	{ "pause-storm", VS_ERROR, "A device pauses its neighbours without cause" },
	{ "victim-flow", VS_WARNING, "A flow was held up by congestion that is not on its path" },
	{ "congestion", VS_NOTE, "Real counters show pauses, marks or CNPs, as those of a busy fabric do" },
	{ "ecmp-collision", VS_NOTE, "Fixed routes put several connections on one cable while others had room" },
	{ "miscabled", VS_WARNING, "A cable leads to another device than planned, or than those of its likes" },
	{ "degraded-link", VS_WARNING, "A cable runs below its rate, or is missing" },
	{ "link-errors", VS_WARNING, "A cable damaged packets, or went down under them" },
	{ "unreachable", VS_ERROR, "A job needs a connection that has no path; without jobs, a warning for hosts that have none" },
	{ "no-subnet-manager", VS_ERROR, "Nothing manages an InfiniBand subnet, or its master was lost" },
	{ "link-type-mismatch", VS_ERROR, "A NIC is set to the other protocol, so its port is down" },
	{ "fault-unused", VS_WARNING, "A fault met no packet" },
	{ "sharp-fallback", VS_WARNING, "A job wanted SHARP, and its hosts reduced instead" },
	{ "retry-exceeded", VS_ERROR, "A queue pair used up its retries: completion status 12" },
	{ "packet-loss", VS_WARNING, "Packets were dropped" },
	{ "bad-icrc", VS_ERROR, "Frames of a capture have a wrong invariant CRC" },
	{ "job-failed", VS_ERROR, "A real run ended with an error other than status 12" },
	{ "gid-mismatch", VS_ERROR, "The ends of a connection differ in RoCE version or kind of address" },
	{ "gpudirect-off", VS_WARNING, "A job's data is staged through host memory" },
	{ "pcie-limit", VS_WARNING, "A NIC's PCIe link is slower than its port; a note if only than its ports together" },
	{ "numa-remote", VS_WARNING, "A NIC is on the other socket from its GPU" },
	{ "socket-fallback", VS_WARNING, "NCCL uses TCP, and not RDMA" },
	{ "below-expected", VS_WARNING, "A real benchmark gave much less than its hardware should" },
	{ "slow-node", VS_WARNING, "Every pairwise result of one host is slow" },
	{ "version-mismatch", VS_WARNING, "Hosts differ in their driver, or NICs of one kind in their firmware or its options" },
	{ "env-ignored", VS_NOTE, "A job's env has variables that the model does not honour for it" },
};
/* clang-format on */

bool vs_findings_absorb(struct vs_findings *findings, enum vs_finding_code code, uint64_t cause)
{
	size_t seen = 0;

	for (size_t i = 0; i < findings->count; i++) {
		struct vs_finding *finding = &findings->items[i];

		if (finding->code == code && (finding->cause == cause || ++seen == MOST_OF_A_CODE)) {
			finding->alike++;
			return true;
		}
	}
	return false;
}

struct vs_finding *vs_findings_add(struct vs_findings *findings, enum vs_finding_code code, uint64_t cause,
				   const char *where, char *message, const char *remedy)
{
	VS_APPEND(findings->items, findings->count,
		  ((struct vs_finding){ code, vs_finding_table[code].severity, vs_strdup(where), message, remedy, cause,
					0 }));
	return &findings->items[findings->count - 1];
}

static size_t mildness(const struct vs_finding *finding)
{
	return VS_ERROR - finding->severity;
}

void vs_findings_close(struct vs_findings *findings)
{
	vs_findings_close_by(findings, mildness);
}

void vs_findings_close_by(struct vs_findings *findings, size_t (*rank_of)(const struct vs_finding *finding))
{
	for (size_t i = 0; i < findings->count; i++) {
		struct vs_finding finding = findings->items[i];
		size_t hole = i;

		if (finding.alike) {
			finding.message = vs_format("%s (and %zu more like it)", finding.message, finding.alike);
			free(findings->items[i].message);
		}
		for (; hole && rank_of(&findings->items[hole - 1]) > rank_of(&finding); hole--)
			findings->items[hole] = findings->items[hole - 1];
		findings->items[hole] = finding;
	}
}

bool vs_findings_have_error(const struct vs_findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity == VS_ERROR)
			return true;
	return false;
}

void vs_findings_free(struct vs_findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->items[i].where);
		free(findings->items[i].message);
	}
	free(findings->items);
}
