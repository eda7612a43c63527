/* Buffers, pauses, marks and drops, mostly on sixteen senders into one port. */
#include "base/random.h"
#include "support.h"

#define NO_CONTROL "congestion.algorithm=none"

/* Sixteen flows of 2,442 packets, the first of each with a RETH, at 20 ps a byte. */
static double serialisation_us(double overhead)
{
	return 16 * (1e7 + 2442 * overhead + 16) * 20e-6;
}

static void assert_lossless(json_t *result)
{
	assert_string_equal(string_at(result, "status"), "completed");
	assert_near(number_at(result, "totals.drops"), 0, 0);
	assert_near(number_at(result, "totals.retransmits"), 0, 0);
	assert_int_equal(json_array_size(at(result, "findings")), 0);
}

static void incast_keeps_the_bottleneck_busy(void **state)
{
	json_t *roce = RUN("incast", NO_CONTROL);
	json_t *infiniband = RUN("incast", "protocol=infiniband");

	assert_lossless(roce);
	assert_lossless(infiniband);
	assert_between(number_at(roce, "time_us"), serialisation_us(82), 1.02 * serialisation_us(82));
	assert_between(number_at(infiniband, "time_us"), serialisation_us(26), 1.02 * serialisation_us(26));
	assert_near(number_at(roce, "jobs.0.bound_us"), serialisation_us(82), 1e-3);
	assert_string_equal(string_at(roce, "jobs.0.bottleneck"), "s0 port 1 towards h0");
	assert_near(number_at(roce, "totals.data_packet_hops"), 2 * 16 * 2442, 0);
	assert_true(number_at(roce, "totals.pause_frames") > 0);
	assert_true(number_at(infiniband, "totals.credit_waits") > 0);
}

static void cnps_are_spaced_by_the_port(void **state)
{
	json_t *result = RUN("incast");

	assert_lossless(result);
	assert_between(number_at(result, "totals.cnps"), 1, number_at(result, "time_us") / 4 + 1);
	result = RUN("incast", "congestion.min_time_between_cnps=0");
	assert_near(number_at(result, "totals.cnps"), number_at(result, "totals.ecn_marks"), 0);
}

static void dcqcn_keeps_the_queue_short_of_pauses(void **state)
{
	const char *two = "jobs.0={pattern: incast, size: 50MB, hosts: [0-2]}";
	json_t *without = RUN("incast", two, NO_CONTROL);
	json_t *with = RUN("incast", two);

	assert_true(number_at(without, "totals.pause_frames") > 0);
	assert_near(number_at(with, "totals.pause_frames"), 0, 0);
	assert_true(number_at(port_named(with, "s0/1"), "peak_queue_bytes") < 1500e3);
	assert_near(number_at(RUN("incast", two, "switch.ecn=off"), "time_us"), number_at(without, "time_us"), 0);
}

static void marks_follow_the_ramp(void **state)
{
	/* Two senders fill the queue at the line rate to 10 MB, and it drains again: the departures see every length
	 * from 0 to 10 MB alike. A fifth lie above kmax, and two fifths on a ramp that averages a quarter. */
	json_t *result = RUN("incast", NO_CONTROL, "jobs.0.hosts=[0-2]", "switch.pfc.xoff=20MB",
			     "switch.ecn={kmin: 4MB, kmax: 8MB, pmax: 0.5}");

	assert_near(number_at(result, "totals.ecn_marks") / (2 * 2442), 0.2 + 0.4 * 0.25, 0.025);
}

static void static_threshold_holds_each_port(void **state)
{
	json_t *result = RUN("incast", NO_CONTROL, "switch.pfc={xoff: 200KB, xon: 100KB}");
	/* After a pause is sent, the cable's round trip and the switch's latency still deliver: 1.4 us at 50 B/ns. */
	double in_flight = 70e3;

	assert_lossless(result);
	assert_between(number_at(port_named(result, "s0/1"), "peak_queue_bytes") / 16, 200e3 + 0.8 * in_flight,
		       200e3 + in_flight + 3 * 4178);
}

static void dynamic_threshold_shares_the_pool(void **state)
{
	/* n ports settle at alpha / (1 + n alpha) of the pool each. Short cables keep the headroom's part small. */
	static const double alphas[] = { 0.03125, 0.125, 1 };

	for (size_t i = 0; i < VS_COUNT(alphas); i++) {
		json_t *result = RUN("incast", NO_CONTROL, "link.length=1m", "switch.latency=0",
				     text("switch.pfc.alpha=%g", alphas[i]));
		double want = 16 * alphas[i] / (1 + 16 * alphas[i]) * 32 * 1048576;

		assert_near(number_at(port_named(result, "s0/1"), "peak_queue_bytes"), want, 0.02 * want);
	}
}

static void auto_headroom_never_drops(void **state)
{
	static const char *const hardware[] = { "switch.model=ideal", "switch={model: sn5600, buffer: 20MB}" };
	struct vs_random random = { 1 };

	for (int i = 0; i < 40; i++) {
		json_t *result = RUN("incast", NO_CONTROL, hardware[i % 2],
				     i % 4 < 2 ? "nic.model=ideal" : "nic.model=connectx-7",
				     text("topology.hosts=%u", 3 + vs_random_below(&random, 10)),
				     text("link.rate=%uG", 10 + vs_random_below(&random, 790)),
				     text("link.length=%um", vs_random_below(&random, 300)),
				     text("nic.mtu=%u", 1024U << vs_random_below(&random, 3)),
				     text("switch.pfc.xoff=%u", vs_random_below(&random, 50000)), "jobs.0.size=1MB");

		assert_lossless(result);
		assert_true(number_at(result, "totals.pause_frames") > 0);
	}
}

static void short_headroom_drops_though_the_pool_has_room(void **state)
{
	json_t *result = RUN("incast", NO_CONTROL, "switch.pfc.headroom=20KB");

	assert_true(number_at(result, "totals.drops") > 0);
	assert_non_null(finding_coded(result, "headroom-too-small"));
	assert_non_null(
		finding_coded(RUN("incast", "switch={model: sn5600, buffer: 1MB}", "jobs=[]"), "headroom-too-small"));
}

static void lossy_fabric_drops_and_recovers_or_gives_up(void **state)
{
	json_t *result = RUN("incast", "switch.pfc.priorities=[]", "switch.buffer=1MB", "jobs.0.size=2MB");

	assert_true(number_at(result, "totals.drops") > 0);
	assert_true(number_at(result, "totals.naks") > 0);
	assert_true(number_at(result, "totals.retransmits") >= number_at(result, "totals.drops"));
	assert_near(number_at(result, "totals.pause_frames"), 0, 0);
	assert_true(number_at(port_named(result, "s0/1"), "peak_queue_bytes") <= 1e6);
	assert_string_equal(string_at(finding_coded(result, "packet-loss"), "where"), "s0/1");
	for (int i = 0; i < 16; i++) {
		json_t *flow = at(result, text("jobs.0.flows.%d", i));

		assert_near(number_at(flow, "wc_status"), json_is_null(at(flow, "fct_us")) ? 12 : 0, 0);
	}
}

static void every_link_of_the_marking_chain_matters(void **state)
{
	static const struct {
		const char *change;
		bool pauses, drops;
	} cases[] = {
		{ "nic.dscp=24", true, false },
		{ "nic.dscp=0", false, true },
		{ "switch.dscp_map={46: 3}", false, true },
		{ "switch.trust=pcp", false, true },
		{ "switch.pfc.priorities=[4]", false, true },
		{ "nic.trust=pcp", true, true },
		{ "nic.pfc.priorities=[4]", true, true },
	};

	for (size_t i = 0; i < VS_COUNT(cases); i++) {
		json_t *result = RUN("incast", NO_CONTROL, "switch.buffer=1MB", "jobs.0.size=500KB", cases[i].change);

		assert_int_equal(number_at(result, "totals.pause_frames") > 0, cases[i].pauses);
		assert_int_equal(number_at(result, "totals.drops") > 0, cases[i].drops);
		assert_int_equal(finding_coded(result, "lossy-priority") != NULL, !cases[i].pauses);
	}
}

static void ecmp_collisions_show_in_the_bottleneck_and_not_the_bound(void **state)
{
	json_t *roce = RUN("permutation", "jobs.0.size=2MiB");
	json_t *infiniband = RUN("permutation", "protocol=infiniband", "jobs.0.size=2MiB");

	assert_near(number_at(roce, "jobs.0.bound_us"), (512 * 4178 + 16) * 20e-6, 1e-3);
	assert_true(number_at(roce, "time_us") > 1.9 * number_at(roce, "jobs.0.bound_us"));
	assert_contains(string_at(roce, "jobs.0.bottleneck"), "spine");
	for (int i = 0; i < 128; i++)
		assert_string_equal(string_at(roce, text("jobs.0.flows.%d.dst", i)),
				    string_at(infiniband, text("jobs.0.flows.%d.dst", i)));
}

static void oversubscription_is_in_the_bound(void **state)
{
	json_t *result = RUN("permutation", "topology={hosts: 8, hosts_per_leaf: 4, spines: 1}",
			     "jobs=[{flows: [{src: 0, dst: 4, bytes: 1MiB}, {src: 1, dst: 5, bytes: 1MiB}, {src: 2, "
			     "dst: 6, bytes: 1MiB}]}]");

	assert_near(number_at(result, "jobs.0.bound_us"), 3 * (256 * 4178 + 16) * 20e-6, 1e-3);
	assert_string_equal(string_at(result, "jobs.0.bottleneck"), "leaf0 port 5 towards spine0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(incast_keeps_the_bottleneck_busy),
		TEST(cnps_are_spaced_by_the_port),
		TEST(dcqcn_keeps_the_queue_short_of_pauses),
		TEST(marks_follow_the_ramp),
		TEST(static_threshold_holds_each_port),
		TEST(dynamic_threshold_shares_the_pool),
		TEST(auto_headroom_never_drops),
		TEST(short_headroom_drops_though_the_pool_has_room),
		TEST(lossy_fabric_drops_and_recovers_or_gives_up),
		TEST(every_link_of_the_marking_chain_matters),
		TEST(ecmp_collisions_show_in_the_bottleneck_and_not_the_bound),
		TEST(oversubscription_is_in_the_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
