#include "frames.h"

#include <string.h>

#include "wire/framing.h"

static enum vs_network network_of(const struct vs_frame *frame)
{
	if (vs_frame_has(frame, VS_LRH))
		return vs_frame_has(frame, VS_GRH) ? VS_IB_GLOBAL : VS_IB_LOCAL;
	if (vs_frame_has(frame, VS_GRH))
		return frame->fields[VS_GRH_SRC] ? VS_ROCE_V1_IPV6 : VS_ROCE_V1_IPV4;
	return vs_frame_has(frame, VS_IPV4) ? VS_ROCE_V2_IPV4 : VS_ROCE_V2_IPV6;
}

/* A decoded frame has zeros for the headers that it lacks, so alternatives can be joined. */
void packet_of_frame(struct vs_packet *packet, struct vs_extensions *pool, const struct vs_frame *frame)
{
	const uint64_t *fields = frame->fields;

	*packet = (struct vs_packet){
		.opcode = (uint8_t)fields[VS_BTH_OPCODE],
		.qpn = (uint32_t)fields[VS_BTH_QPN],
		.psn = (uint32_t)fields[VS_BTH_PSN],
		.ack_request = fields[VS_BTH_ACK_REQUEST],
		.is_solicited = fields[VS_BTH_SOLICITED],
		.immediate = (uint32_t)(fields[VS_IMMEDIATE_DATA] | fields[VS_IETH_KEY]),
		.payload_bytes = (uint16_t)frame->payload_bytes,
		.is_tagged = vs_frame_has(frame, VS_VLAN),
		.source_port = (uint16_t)fields[VS_UDP_SRC],
		.traffic_class = (uint8_t)((fields[VS_IP_DSCP] | fields[VS_IP6_DSCP]) << VS_ECN_BITS |
					   fields[VS_IP_ECN] | fields[VS_IP6_ECN] | fields[VS_GRH_CLASS]),
		.network = network_of(frame),
		.service_level = (uint8_t)(fields[VS_LRH_SL] | fields[VS_VLAN_PCP]),
	};
	packet->wire_bytes =
		vs_wire_bytes(vs_framing_of(packet->network, packet->is_tagged), packet->opcode, frame->payload_bytes);
	if (vs_frame_has(frame, VS_AETH)) {
		packet->syndrome = (uint8_t)fields[VS_AETH_SYNDROME];
		packet->msn = (uint32_t)fields[VS_AETH_MSN];
	}
	memcpy(vs_add_payload(pool, packet), frame->payload, frame->payload_bytes);

	struct vs_extension *extension = vs_extension_of(pool, packet);

	extension->address = fields[VS_RETH_ADDRESS] | fields[VS_ATOMIC_ADDRESS];
	extension->key = (uint32_t)(fields[VS_RETH_KEY] | fields[VS_ATOMIC_KEY] | fields[VS_DETH_QKEY] |
				    fields[VS_SACK_FLAGS] << 24 | fields[VS_SACK_PSN]);
	extension->length = (uint32_t)(fields[VS_RETH_LENGTH] | fields[VS_DETH_QPN]);
	extension->operand = fields[VS_ATOMIC_OPERAND] | fields[VS_ATOMIC_ORIGINAL] | fields[VS_SACK_BITMAP];
	extension->compare = fields[VS_ATOMIC_COMPARE];
}
