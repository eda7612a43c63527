/* Our end of the test against Linux: the transport, on the unix socket that is the guest's Ethernet. QEMU puts a length
 * of four bytes before each frame. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "endpoint.h"
#include "frames.h"
#include "plan.h"

static const char *socket_path;
static int link_socket;
static struct vs_surroundings around = {
	.source_mac = 0x020000000002,
	.destination_mac = 0x020000000001,
	.source = { 0, 0xffffc0000202 },
	.destination = { 0, 0xffffc0000201 },
	.pkey = 0xffff,
	.hop_limit = 64,
};

static void await_guest(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof address.sun_path, "%s", socket_path);
	assert_int_equal(bind(listener, (const struct sockaddr *)&address, sizeof address), 0);
	assert_int_equal(listen(listener, 1), 0);
	link_socket = accept(listener, NULL, NULL);
	close(listener);
}

static void send_frame(struct vs_frame *frame)
{
	uint8_t bytes[4 + VS_LARGEST_FRAME];
	size_t size = vs_frame_encode(frame, bytes + 4);

	memcpy(bytes, &(uint32_t){ htonl((uint32_t)size) }, 4);
	assert_int_equal(write(link_socket, bytes, 4 + size), 4 + size);
}

/* Answers ARP on the way. The payload lasts until the next call. */
static void receive_rdma_frame(struct vs_frame *frame)
{
	static uint8_t bytes[UINT16_MAX];
	uint8_t again[VS_LARGEST_FRAME];

	for (uint32_t size = 0;;) {
		assert_int_equal(recv(link_socket, &size, 4, MSG_WAITALL), 4);
		size = ntohl(size) & UINT16_MAX;
		assert_int_equal(recv(link_socket, bytes, size, MSG_WAITALL), size);
		if (!vs_frame_decode(frame, VS_ROCE, bytes, size))
			continue;
		if (vs_frame_has(frame, VS_BTH))
			break;
		vs_render_resolution(frame,
				     &(struct vs_surroundings){ around.destination_mac, around.source_mac,
								around.destination, around.source },
				     true);
		send_frame(frame);
	}
	assert_memory_equal(again, bytes, vs_frame_encode(frame, again));
}

static void run_until_completion(struct endpoint *host, uint64_t id)
{
	struct vs_packet packet;
	struct vs_frame frame;

	for (;;) {
		while (take_packet(host, 0, &packet)) {
			vs_render_packet(&frame, &packet, &pool, &around);
			send_frame(&frame);
		}
		if (vs_fifo_count(&host->cq.entries))
			break;
		receive_rdma_frame(&frame);
		packet_of_frame(&packet, &pool, &frame);
		give_packet(host, 0, &packet);
	}
	expect_completion(host, id, 0);
}

static void every_operation_works_both_ways(void **state)
{
	struct vs_qp_attr attr = usual_attr;
	struct greeting guest;
	struct vs_packet packet;
	struct vs_frame frame;

	await_guest();
	receive_rdma_frame(&frame);
	assert_int_equal(frame.payload_bytes, sizeof guest);
	memcpy(&guest, frame.payload, sizeof guest);
	attr.peer_qpn = guest.qpn;
	attr.first_psn = attr.peer_first_psn = FIRST_PSN;
	attr.path.source_port = vs_udp_source_port(vs_flow_label(HOST_QPN, guest.qpn));

	struct endpoint *host = connected_endpoint(VS_RC, attr);

	prepare(host->memory, false);
	post_receive(host, GREETING, GREETING, sizeof guest);
	post_receive(host, RECEIVED, RECEIVED, LENGTH);
	packet_of_frame(&packet, &pool, &frame);
	give_packet(host, 0, &packet);
	run_until_completion(host, GREETING);
	run_until_completion(host, RECEIVED);
	for (size_t i = 0; i < VS_COUNT(steps); i++) {
		struct vs_send_wr wr = { .id = i,
					 .operation = (uint8_t)steps[i].operation,
					 .remote_address = guest.address + steps[i].remote,
					 .key = guest.key,
					 .operand = steps[i].operand,
					 .compare = steps[i].compare };

		post_send(host, wr, steps[i].local, steps[i].length);
		run_until_completion(host, i);
	}
	assert_true(is_as_planned(host->memory, false));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { ENDPOINT_TEST(every_operation_works_both_ways) };

	socket_path = argv[argc - 1];
	return cmocka_run_group_tests(tests, NULL, NULL);
}
