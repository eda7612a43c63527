/* Runs the steps, gives symptoms their meaning, and puts causes before what follows from them. */
#include "doctor/triage.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "doctor/doctor.h"

/* clang-format off */
static const struct {
	enum vs_finding_code code;
	const char *meaning, *remedy;
} rules[VS_SYMPTOMS] = {
	[VS_DAMAGED_PACKETS] = { VS_LINK_ERRORS, "its cable damages packets", "clean, reseat or replace the cable or its optics; 'mlxlink -d DEVICE -c -m' shows their state" },
	[VS_LINK_WENT_DOWN] = { VS_LINK_ERRORS, "its link has gone down", "a restart of either end counts too; if it grows without one, reseat or replace the cable" },
	[VS_BELOW_FULL_RATE] = { VS_DEGRADED_LINK, "a link is slower than it could be", "reseat or replace the cable; ibdiagnet2.log names each" },
	[VS_SLOW_PCIE] = { VS_PCIE_LIMIT, "its PCIe link is below what the NIC can do", "reseat the card, or move it to a slot that is as wide and as fast" },
	[VS_USES_SOCKETS] = { VS_SOCKET_FALLBACK, "NCCL found no RDMA device", "run ibv_devinfo where the job runs; then look at NCCL_IB_DISABLE, NCCL_IB_HCA and the container's devices" },
	[VS_POD_LACKS_DEVICE] = { VS_SOCKET_FALLBACK, "this pod gets no RDMA device", "ask for a resource of the NicClusterPolicy under resources.limits, as rdma/NAME: 1" },
	[VS_NO_GPUDIRECT] = { VS_GPUDIRECT_OFF, "GPUDirect RDMA is off", "run 'modprobe nvidia_peermem', unless DMA-BUF serves; then compare NCCL_NET_GDR_LEVEL with 'nvidia-smi topo -m'" },
	[VS_FAR_FROM_NICS] = { VS_NUMA_IS_REMOTE, "data crosses between sockets", "move the NIC beside its GPU, or name the near NICs in NCCL_IB_HCA" },
	[VS_NO_USABLE_GID] = { VS_GID_MISMATCH, "it has no usable GID", "give its interface an address with 'ip address add', and unset NCCL_IB_GID_INDEX or take it from show_gids" },
	[VS_POD_LACKS_ADDRESS] = { VS_GID_MISMATCH, "pods get no address on the NIC, and so no usable GID", "name a MacvlanNetwork that has ipam in the annotation k8s.v1.cni.cncf.io/networks" },
	[VS_POD_CANNOT_START] = { VS_JOB_FAILED, "RDMA cannot start", "correct the manifest, and apply it again with kubectl" },
	[VS_NARROW_BOND] = { VS_DEGRADED_LINK, "this bond gives the rate of one port", "set mode 802.3ad and xmit_hash_policy layer3+4, join the switch's ports, and use several queue pairs" },
	[VS_WRONG_ICRC] = { VS_BAD_ICRC, "frames have a wrong ICRC", "capture again at each end; if it is right at the sender, a device on the way changes the packets" },
	[VS_WATCHDOG_FIRED] = { VS_PAUSE_STORM, "it paused a switch until the watchdog fired", "reset the device, and update its firmware" },
	[VS_FABRIC_CHECK_FAILED] = { VS_LINK_ERRORS, "a check of the fabric failed", "ibdiagnet2.log has the ports" },
	[VS_INGRESS_DISCARDS] = { VS_PACKET_LOSS, "it had no room for packets that came in", "see that both ends have PFC on for RDMA's priority, and that the headroom fits the cable" },
	[VS_DISCARDS] = { VS_PACKET_LOSS, "it has discarded packets", "look for a stalled or dead port beyond it, and for RDMA in a lossy queue" },
	[VS_SENT_AGAIN] = { VS_PACKET_LOSS, "packets were sent again", "the switches' drop counters on the path will say where they are lost" },
	[VS_OUT_OF_RETRIES] = { VS_RETRY_EXCEEDED, "a request got no answer in all its tries", "run ibstat on both hosts, and ib_write_bw between the same two NICs with the job's GID index" },
	[VS_RUN_FAILED] = { VS_JOB_FAILED, "the run failed", "look for the first error in the other end's output; for NCCL, set NCCL_DEBUG=INFO" },
	[VS_OTHER_DISCARDS] = { VS_PACKET_LOSS, "it has discarded packets outside RDMA's queue", "nothing, unless RDMA lands in that queue" },
	[VS_PAUSED] = { VS_CONGESTED, "it has had to wait", "nothing, unless jobs are slow; a busy fabric does this" },
	[VS_PAUSING] = { VS_CONGESTED, "it has paused its neighbour", "nothing, unless jobs are slow; a busy fabric does this" },
	[VS_MARKED] = { VS_CONGESTED, "packets were marked", "nothing, unless jobs are slow; a busy fabric does this" },
	[VS_NOTIFIED] = { VS_CONGESTED, "senders were told to slow down", "nothing, unless jobs are slow; a busy fabric does this" },
};

static const enum vs_finding_code order[] = {
	/* link */ VS_LINK_TYPE_MISMATCH, VS_NO_SUBNET_MANAGER, VS_MISCABLED, VS_DEGRADED_LINK, VS_LINK_ERRORS, VS_BAD_ICRC,
	/* host */ VS_SOCKET_FALLBACK, VS_GPUDIRECT_OFF, VS_PCIE_LIMIT, VS_NUMA_IS_REMOTE, VS_GID_MISMATCH, VS_UNREACHABLE,
	/* marking */ VS_MTU_MISMATCH, VS_TRUST_MISMATCH, VS_PFC_MISMATCH, VS_LOSSY_PRIORITY,
	/* lossless */ VS_HEADROOM_TOO_SMALL, VS_PAUSE_STORM, VS_DEADLOCK, VS_CYCLIC_DEPENDENCY,
	/* congestion */ VS_ECN_OFF, VS_ECN_ABOVE_XOFF, VS_CONGESTED,
	/* paths */ VS_ECMP_COLLISION,
	/* what is left */ VS_VERSION_MISMATCH, VS_SLOW_NODE, VS_PACKET_LOSS, VS_RETRY_EXCEEDED, VS_JOB_FAILED,
};
/* clang-format on */

static size_t rank_of(const struct vs_finding *finding)
{
	size_t rank = 0;

	while (rank < VS_COUNT(order) && order[rank] != finding->code)
		rank++;
	return rank + (finding->severity == VS_NOTE ? VS_FINDING_CODES : 0);
}

static uint64_t subject_of(struct vs_lead lead)
{
	const struct vs_seen_place *place = lead.place;

	if (lead.code == VS_DEGRADED_LINK || lead.code == VS_LINK_ERRORS || lead.code == VS_MISCABLED)
		place = vs_named_end(place);
	if (lead.code == VS_GPUDIRECT_OFF || lead.code == VS_NUMA_IS_REMOTE || lead.code == VS_PCIE_LIMIT)
		place = place->device;
	return (uint64_t)place->index << 32 | lead.code << 1 | lead.is_note;
}

bool vs_pass_over(struct vs_casefile *seen, struct vs_lead lead)
{
	return vs_map_add(&seen->raised, subject_of(lead), 1) > 1;
}

struct vs_finding *vs_charge(struct vs_casefile *seen, struct vs_lead lead, const char *format, ...)
{
	uint64_t cause = vs_mix(lead.cause ? lead.cause : subject_of(lead)) | lead.is_note;
	char message[2048];
	va_list arguments;

	if (vs_pass_over(seen, lead) || vs_findings_absorb(&seen->findings, lead.code, cause))
		return NULL;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	struct vs_finding *finding =
		vs_findings_add(&seen->findings, lead.code, cause, lead.place->where,
				lead.loc.line ? vs_format("%s (%s:%u)", message, lead.loc.source, lead.loc.line)
					      : vs_format("%s (%s)", message, lead.loc.source),
				lead.remedy);

	finding->severity = lead.is_note ? VS_NOTE : finding->severity;
	return finding;
}

void vs_charge_symptom(struct vs_casefile *seen, const struct vs_seen_symptom *symptom, bool is_note)
{
	enum vs_symptom kind = symptom->symptom;
	const struct vs_seen_place *place = symptom->place;
	const char *wait = "";

	if (kind == VS_OUT_OF_RETRIES && vs_setting(place, "nic.timeout")) {
		double tries =
			1 + (vs_setting(place, "nic.retry_count") ? vs_setting_number(place, "nic.retry_count") : 7);

		wait = vs_arena_format(
			&seen->arena, "; with timeout %s it waited at least %.3g s in %g tries",
			vs_setting_text(place, "nic.timeout"),
			tries * 4.096e-6 * (double)(1ULL << (int)vs_setting_number(place, "nic.timeout")), tries);
	}
	if (kind == VS_OUT_OF_RETRIES && !is_note)
		vs_seen_ask(seen, "show_gids", "whether the two hosts of a failed request use GIDs of one kind");
	vs_charge(seen,
		  (struct vs_lead){ rules[kind].code, place, symptom->loc, rules[kind].remedy, is_note,
				    is_note || rules[kind].code == VS_PACKET_LOSS ? 2U * kind + is_note + 1 : 0 },
		  "%s: %s%s", rules[kind].meaning, symptom->detail, wait);
}

/* These need no fabric around them. */
static void check_host(struct vs_casefile *seen, struct vs_seen_place *place)
{
	const struct vs_seen *direct = vs_own_setting(place, "host.gpudirect");
	const struct vs_seen *numa = vs_own_setting(place, "host.numa");

	if (direct)
		vs_charge_symptom(seen,
				  &(struct vs_seen_symptom){ VS_NO_GPUDIRECT, place, direct->loc,
							     "nvidia_peermem is not loaded" },
				  false);
	if (numa)
		vs_charge_symptom(
			seen, &(struct vs_seen_symptom){ VS_FAR_FROM_NICS, place, numa->loc, "it is SYS from its GPU" },
			false);
}

/* Without any offer of a kind, nothing is known of what there is. */
static void check_resources(struct vs_casefile *seen)
{
	const struct vs_seen_resource *end = seen->resources + seen->resource_count;
	struct vs_map offered = { 0 };

	for (const struct vs_seen_resource *item = seen->resources; seen->resource_count && item < end; item++) {
		if (!item->pod) {
			vs_map_add(&offered, vs_hash_text(0, item->name, strlen(item->name)), 1);
			vs_map_add(&offered, (uint8_t)item->name[0], 1);
		}
	}
	for (const struct vs_seen_resource *item = seen->resources; offered.count && item < end; item++)
		if (vs_map_get(&offered, (uint8_t)item->name[0]) &&
		    !vs_map_get(&offered, vs_hash_text(0, item->name, strlen(item->name))))
			vs_charge_symptom(seen,
					  &(struct vs_seen_symptom){
						  VS_POD_CANNOT_START, item->pod, item->loc,
						  vs_arena_format(&seen->arena, "no file offers its %s", item->name) },
					  false);
	vs_map_free(&offered);
}

static void examine(struct vs_casefile *seen)
{
	vs_link_casefile(seen);
	vs_triage_links(seen);
	vs_triage_twin(seen, VS_INFINIBAND);
	vs_triage_twin(seen, VS_ROCE);
	for (size_t i = 0; i < seen->symptom_count; i++)
		vs_charge_symptom(seen, &seen->symptoms[i], false);
	for (VS_EACH_PLACE(seen, place))
		check_host(seen, place);
	check_resources(seen);
	vs_triage_likeness(seen);
	vs_triage_counters(seen);
}

enum vs_status vs_doctor_conclude(struct vs_casefile *seen, const struct vs_scenario *hardware, struct vs_error *err)
{
	examine(seen);
	for (struct vs_casefile *other = seen->next; other; other = other->next) {
		examine(other);
		for (size_t i = 0; i < other->findings.count; i++)
			VS_APPEND(seen->findings.items, seen->findings.count, other->findings.items[i]);
		other->findings.count = 0;
		seen->unchecked = seen->unchecked ? seen->unchecked : other->unchecked;
	}
	VS_TRY(vs_triage_results(seen, hardware, err));
	vs_findings_close_by(&seen->findings, rank_of);
	return VS_OK;
}
