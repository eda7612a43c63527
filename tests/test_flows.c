/* A flow's options and the host's PCIe link, against arithmetic. A byte takes 20 ps at 400G. */
#include "support.h"

static const char pair[] = "protocol: roce\n"
			   "topology: {kind: star, hosts: 3}\n"
			   "link: {delay: 1us}\n"
			   "nic: {model: ideal}\n"
			   "switch: {model: ideal}\n"
			   "jobs: [{flows: [{src: 0, dst: 1, bytes: 4096000}]}]\n";

static double bytes_from(json_t *result, const char *port)
{
	return number_at(port_named(result, port), "tx_bytes");
}

/* 1,000 packets in ten messages. RoCEv2 adds 82 B to each; RETH 16, ImmDt 4, AETH 4, DETH 8. */
static void each_operation_puts_its_own_headers_on_the_wire(void **state)
{
	static const struct {
		const char *options;
		double forwards, backwards;
	} cases[] = {
		/* An ACK of 86 B for the 64th and the 100th packet of each message. */
		{ "op: write", 4178000 + 10 * 16, 20 * 86 },
		{ "op: write_imm", 4178000 + 10 * 20, 20 * 86 },
		{ "op: send", 4178000, 20 * 86 },
		{ "op: send_imm", 4178000 + 10 * 4, 20 * 86 },
		{ "op: read", 10 * (82 + 16), 4178000 + 20 * 4 },
		{ "qp_type: uc", 4178000 + 10 * 16, 0 },
		{ "qp_type: ud, message_size: 4096", 4178000 + 1000 * 8, 0 },
	};

	for (size_t i = 0; i < VS_COUNT(cases); i++) {
		json_t *result = RUN(pair, "jobs.0.message_size=409600",
				     text("jobs.0.flows.0={src: 0, dst: 1, bytes: 4096000, %s}", cases[i].options));

		time_of(result);
		assert_near(bytes_from(result, "h0/mlx5_0"), cases[i].forwards, 0);
		assert_near(bytes_from(result, "s0/2"), cases[i].forwards, 0);
		if (cases[i].backwards)
			assert_near(bytes_from(result, "h1/mlx5_0"), cases[i].backwards, 0);
		else
			assert_near(time_of(result), cases[i].forwards * 20e-6, 1e-6);
		assert_near(number_at(result, "totals.drops") + number_at(result, "totals.retransmits"), 0, 0);
	}
}

static void each_encapsulation_has_its_overhead(void **state)
{
	static const struct {
		const char *change;
		double overhead;
	} cases[] = {
		{ "nic.vlan=100", 86 },	   { "nic.addresses=[ipv6]", 102 }, { "nic.gid_index=1", 102 },
		{ "nic.gid_index=2", 94 }, { "protocol=infiniband", 26 },
	};

	for (size_t i = 0; i < VS_COUNT(cases); i++)
		assert_near(bytes_from(RUN(pair, cases[i].change), "s0/2"), 1000 * (4096 + cases[i].overhead) + 16, 0);
	assert_near(bytes_from(RUN(pair, "protocol=infiniband", "nic.grh=true"), "s0/2"), 1000 * (4096 + 66) + 16, 0);
}

/* A round trip is four cables, and each frame twice, as the switch stores it. */
static void depth_one_takes_a_round_trip_for_each_message(void **state)
{
	assert_near(time_of(RUN(pair, "jobs.0.depth=1", "jobs.0.message_size=4096")),
		    1000 * (4 + 2 * (4194 + 86) * 20e-6), 1e-6);
	assert_near(time_of(RUN(pair, "jobs.0.depth=1", "jobs.0.message_size=4096", "jobs.0.qps=10")), 100 * 4.1712, 1);
	assert_near(time_of(RUN(pair, "jobs.0.depth=1", "jobs.0.op=atomic", "jobs.0.flows.0.bytes=80")),
		    10 * (4 + 2 * (110 + 94) * 20e-6), 1e-6);
}

static void cap_holds_the_payload_to_its_rate(void **state)
{
	for (const char *const *change = CHANGES("jobs.0.qps=1", "jobs.0.qps=4", "jobs.0.op=read"); *change; change++) {
		json_t *result = RUN(pair, "jobs.0.gbps=10", *change);

		/* The last packet of each queue pair does not wait out its gap of 3.3 us. */
		assert_between(time_of(result), 3276.8 - 4 * 3.3, 3276.8 + 4.2);
		assert_contains(string_at(result, "jobs.0.bottleneck"), "the cap of 10 Gb/s");
	}
}

/* REQ and REP are 346 B each, and the RTU goes just ahead of the data. */
static void handshake_adds_a_round_trip(void **state)
{
	assert_near(time_of(RUN(pair, "jobs.0.connect=cm")) - time_of(RUN(pair)), 4 + 5 * 346 * 20e-6, 1e-6);
	time_of(RUN(pair, "jobs.0.connect=cm", "jobs.0.qp_type=uc", "jobs.0.op=send", "jobs.0.qps=300",
		    "protocol=infiniband"));
}

static void csv_gives_the_same_options(void **state)
{
	const char *csv = temporary_file("id;SRC;dst;bytes;Op;qps;gbps\r\n7;0;1;1MB;READ;2;12,5\r\n8;2;1;1MB;;;\r\n");
	const char *list = "jobs.0.flows=[{src: 0, dst: 1, bytes: 1MB, op: read, qps: 2, gbps: 12.5}, {src: 2, dst: 1, "
			   "bytes: 1MB}]";

	assert_true(json_equal(RUN(pair, text("jobs.0.flows=%s", csv), "jobs.0.op=send"),
			       RUN(pair, list, "jobs.0.op=send")));
}

static void impossible_options_are_refused(void **state)
{
	assert_contains(ERROR_OF(pair, "jobs.0.qp_type=uc", "jobs.0.op=read").message, "a uc queue pair has no read");
	assert_contains(ERROR_OF(pair, "jobs.0.qp_type=ud", "jobs.0.message_size=4097").message, "one packet");
	assert_contains(ERROR_OF(pair, "jobs.0.op=fetch_add", "jobs.0.flows.0.bytes=12").message, "8 bytes");
	assert_contains(ERROR_OF(pair, "nic.gid_index=5").message, "entry 5 of the GID table is empty");
	assert_contains(ERROR_OF(pair, "host.pcie=gen5x3").message, "no PCIe link");
}

static void roce_v1_works_in_a_subnet_and_does_not_cross_a_router(void **state)
{
	const char *tree = "topology={kind: leaf-spine, hosts: 4, hosts_per_leaf: 2, spines: 1}";
	json_t *across = RUN(pair, tree, "nic.gid_index=2", "jobs.0.flows.0.dst=2");

	time_of(RUN(pair, tree, "nic.gid_index=2"));
	time_of(RUN(pair, tree, "nic.gid_index=2", "jobs.0.flows.0.dst=2", "topology.subnets=one"));
	assert_near(number_at(across, "jobs.0.flows.0.wc_status"), 12, 0);
	assert_contains(string_at(finding_coded(across, "unreachable"), "remedy"), "RoCEv1");
}

/* Sixteen lanes of Gen4 carry 28.2 GB/s. */
static void pcie_limits_a_sender_and_a_receiver_without_loss(void **state)
{
	for (const char *const *protocol = CHANGES("protocol=roce", "protocol=infiniband"); *protocol; protocol++) {
		json_t *one = RUN(pair, *protocol, "host.pcie=gen4x16");
		json_t *two = RUN(pair, *protocol, "host.pcie=28.2GB/s", "nic.buffer=200KB",
				  "congestion.algorithm=none", "jobs.0.flows.1={src: 2, dst: 1, bytes: 4096000}");
		json_t *receiver = port_named(two, "s0/2");

		assert_near(time_of(one), 4096000 / 28.2e3 + 4.17, 0.1);
		assert_near(time_of(two), 2 * 4096000 / 28.2e3 + 4.17, 0.2);
		assert_contains(string_at(two, "jobs.0.bottleneck"), "h1/mlx5_0's PCIe");
		assert_true(number_at(receiver, "blocked_us") > 50);
		assert_near(number_at(two, "totals.drops"), 0, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_operation_puts_its_own_headers_on_the_wire),
		TEST(each_encapsulation_has_its_overhead),
		TEST(depth_one_takes_a_round_trip_for_each_message),
		TEST(cap_holds_the_payload_to_its_rate),
		TEST(handshake_adds_a_round_trip),
		TEST(csv_gives_the_same_options),
		TEST(impossible_options_are_refused),
		TEST(roce_v1_works_in_a_subnet_and_does_not_cross_a_router),
		TEST(pcie_limits_a_sender_and_a_receiver_without_loss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
