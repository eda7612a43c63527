#include "endpoint.h"

#include <stdlib.h>

struct vs_extensions pool;

const struct vs_qp_attr usual_attr = {
	.state = VS_QP_RTS,
	.first_psn = 0x100,
	.peer_first_psn = 0x100,
	.mtu = 1024,
	.access = VS_ALL_ACCESS,
	.timeout = 14,
	.retry_count = 3,
	.rnr_retry = 2,
	.min_rnr_timer = 12,
	.initiator_depth = 4,
	.responder_resources = 4,
	.qkey = 0x11111111,
	.path.network = VS_ROCE_V2_IPV4,
};

static struct endpoint **endpoints;
static size_t endpoint_count;

static void note_event(struct vs_device *device, enum vs_async_kind kind, void *object)
{
	struct endpoint *endpoint = VS_CONTAINER(device, struct endpoint, device);

	endpoint->event_count++;
	endpoint->last_event = kind;
}

struct endpoint *new_endpoint(struct vs_qp_setup setup)
{
	struct endpoint *endpoint = VS_NEW(struct endpoint, 1);

	endpoint->device = (struct vs_device){ .extensions = &pool,
					       .byte_time = vs_byte_time_at(400000000000),
					       .on_event = note_event };
	endpoint->pd.device = &endpoint->device;
	endpoint->unused.pd = &endpoint->pd;
	endpoint->mr = (struct vs_mr){ .pd = &endpoint->pd,
				       .memory = &vs_own_memory,
				       .base = (uintptr_t)endpoint->memory,
				       .address = MEMORY_ADDRESS,
				       .length = MEMORY_BYTES,
				       .access = VS_ALL_ACCESS,
				       .key_byte = (uint8_t)MEMORY_KEY };
	vs_mr_register(&endpoint->unused);
	vs_mr_register(&endpoint->mr);
	assert_int_equal(endpoint->mr.key, MEMORY_KEY);
	setup.pd = &endpoint->pd;
	setup.cq = &endpoint->cq;
	setup.port_mtu = 1024;
	setup.ack_every = setup.ack_every ? setup.ack_every : 64;
	vs_qp_create(&endpoint->qp, &setup);
	VS_APPEND(endpoints, endpoint_count, endpoint);
	return endpoint;
}

struct endpoint *connected_endpoint(enum vs_service service, struct vs_qp_attr attr)
{
	struct endpoint *endpoint = new_endpoint((struct vs_qp_setup){ .service = service });

	assert_int_equal(vs_qp_bring_up(&endpoint->qp, &attr), 0);
	return endpoint;
}

int clean_up_endpoints(void **state)
{
	for (size_t i = 0; i < endpoint_count; i++)
		vs_qp_destroy(&endpoints[i]->qp);
	while (endpoint_count) {
		struct endpoint *endpoint = endpoints[--endpoint_count];

		vs_cq_destroy(&endpoint->cq);
		vs_device_free(&endpoint->device);
		free(endpoint);
	}
	free(endpoints);
	endpoints = NULL;
	vs_extensions_free(&pool);
	pool = (struct vs_extensions){ 0 };
	return clean_up(state);
}

int post_send(struct endpoint *endpoint, struct vs_send_wr wr, uint32_t offset, uint32_t length)
{
	struct vs_sge sge = { MEMORY_ADDRESS + offset, length, MEMORY_KEY };

	wr.buffer = (struct vs_buffer){ .sge_count = 1, .sges = &sge };
	wr.signaled = true;

	int refusal = vs_qp_post_send(&endpoint->qp, &wr);

	if (!refusal)
		vs_qp_ring_doorbell(&endpoint->qp);
	return refusal;
}

int post_receive(struct endpoint *endpoint, uint64_t id, uint32_t offset, uint32_t length)
{
	struct vs_sge sge = { MEMORY_ADDRESS + offset, length, MEMORY_KEY };

	return vs_qp_post_receive(&endpoint->qp, &(struct vs_receive_wr){ id, { .sge_count = 1, .sges = &sge } });
}

bool take_packet(struct endpoint *endpoint, vs_time now, struct vs_packet *packet)
{
	while (!vs_qp_has_ack(&endpoint->qp)) {
		if (!vs_qp_has_data(&endpoint->qp))
			return false;
		if (vs_qp_take_data(&endpoint->qp, now, packet) != VS_TAKEN_NOTHING)
			return true;
	}
	vs_qp_take_ack(&endpoint->qp, packet);
	return true;
}

void give_packet(struct endpoint *endpoint, vs_time now, const struct vs_packet *packet)
{
	vs_qp_on_packet(&endpoint->qp, now, packet);
	vs_release_extension(&pool, packet);
}

struct vs_wc expect_completion(struct endpoint *endpoint, uint64_t id, int status)
{
	struct vs_wc wc = { 0 };

	assert_true(vs_cq_poll(&endpoint->cq, &wc));
	assert_int_equal(wc.id, id);
	assert_int_equal(wc.status, status);
	return wc;
}
