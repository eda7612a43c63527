/* What a host puts between a GPU and the wire, against arithmetic. */
#include <string.h>

#include "scenario/embedded.h"
#include "support.h"

static const char pair[] = "{protocol: roce, topology: {kind: star, hosts: 2}, nic.timeout: 10, jobs: [{flows: [{src: "
			   "0, dst: 1, bytes: 100MB}]}]}";

static double gbps(json_t *result)
{
	return 8e5 / time_of(result);
}

static void each_cause_of_a_slow_nic_is_told_apart(void **state)
{
	static const struct {
		const char *change;
		double gbps;
		const char *part, *findings;
	} cases[] = {
		{ "host.pcie=gen5x16", 392.15, "NIC", "" },
		{ "host.pcie=gen5x8", 8 * 28.2, "PCIe", "warning pcie-limit at h0/mlx5_0" },
		{ "devices.h1.host.numa=remote", 8 * 22, "NUMA", "warning numa-remote at h1" },
		{ "devices.h0.host.gpudirect=false", 8 * 17.5, "staging", "warning gpudirect-off at h0" },
		{ "jobs.0.message_size=7000", 8 * 7000 / 315.0, "message rate", "" },
	};

	for (size_t i = 0; i < VS_COUNT(cases); i++) {
		json_t *result = RUN(pair, cases[i].change, "congestion.algorithm=none");

		assert_between(gbps(result), 0.99 * cases[i].gbps, cases[i].gbps);
		assert_string_equal(string_at(result, "jobs.0.bottleneck_part"), cases[i].part);
		assert_between(number_at(result, "jobs.0.bottleneck_utilisation"), 0.99, 1);
		assert_string_equal(findings_of(result), cases[i].findings);
		assert_string_equal(findings_of(CHECK(pair, cases[i].change)), cases[i].findings);
	}
	assert_string_equal(
		string_at(RUN(pair, "jobs.0.message_size=32KB", "jobs.0.depth=1"), "jobs.0.bottleneck_part"),
		"latency");
}

static void cnps_do_not_need_room_in_a_full_receive_buffer(void **state)
{
	json_t *result = RUN(pair, "topology.hosts=3", "devices.h1={host.pcie: gen3x4, nic.buffer: 20KB}",
			     "devices.h2.link.rate=10G", "switch.ecn={kmin: 1KB, kmax: 20KB}",
			     "jobs.0.flows=[{src: 0, dst: 1, bytes: 3MB}, {src: 1, dst: 2, bytes: 3MB}]");

	assert_true(number_at(result, "totals.cnps") > 0 && number_at(result, "totals.pause_frames") > 0);
	assert_near(number_at(result, "totals.drops"), 0, 0);
}

static void ports_of_a_nic_share_its_pcie_link(void **state)
{
	const char *both =
		"jobs.0.flows=[{src: 0, dst: 1, bytes: 50MB}, {src: h0/mlx5_1, dst: h1/mlx5_1, bytes: 50MB}]";

	assert_near(gbps(RUN(pair, both, "host={ports_per_nic: 2}")), 2 * 392.15, 5);
	assert_near(gbps(RUN(pair, both, "host={nics: 2, pcie: gen5x16}")), 2 * 392.15, 5);
	assert_near(gbps(RUN(pair, both, "host={ports_per_nic: 2, pcie: gen5x16}")), 8 * 56.4, 5);
	assert_near(gbps(RUN(pair, both, "host.ports_per_nic=2", "devices.h1.host.pcie=gen5x16",
			     "congestion.algorithm=none")),
		    8 * 56.4, 5);
}

static void bond_spreads_queue_pairs_and_outlives_a_cable(void **state)
{
	const char *bond = "host={ports_per_nic: 2, bond: true}";

	assert_near(gbps(RUN(pair, bond)), 392.15, 2);
	assert_near(gbps(RUN(pair, bond, "jobs.0.qps=2")), 2 * 392.15, 5);
	for (const char *const *port = CHANGES("h0/mlx5_0", "h1/mlx5_0", "h1/mlx5_1"); *port; port++) {
		json_t *result = RUN(pair, bond, "jobs.0.qps=2", "congestion.algorithm=none",
				     text("faults=[{link: %s, down: true, at: 510us}]", *port));

		/* Half goes at twice the rate. */
		assert_near(gbps(result), 392.15 / 0.75, 5);
		assert_null(finding_coded(result, "unreachable"));
		assert_near(gbps(RUN(pair, bond, "jobs.0.connect=cm", text("faults=[{link: %s, down: true}]", *port))),
			    392.15, 4);
	}
	assert_string_equal(
		string_at(RUN(pair, "host.ports_per_nic=2", "faults=[{link: h0/mlx5_0, down: true}]"), "status"),
		"failed");
}

static void every_model_runs_a_collective_without_fault(void **state)
{
	for (const struct vs_embedded *file = vs_embedded_files; file->name; file++) {
		if (!vs_is_model(file) || strcmp(file->folder, "training") == 0)
			continue;

		json_t *result =
			RUN("{topology: {kind: rail, hosts: 3}, jobs: [{collective: all_reduce, size: 4MB}]}",
			    strstr(file->text, "protocol: infiniband") ? "protocol=infiniband" : "protocol=roce",
			    text("%s.model=%s", file->folder, file->name));

		assert_string_equal(string_at(result, "status"), "completed");
		assert_string_equal(findings_of(result), "");
	}
}

static void model_can_be_a_file(void **state)
{
	assert_near(gbps(RUN(pair, text("host.model=%s", temporary_file("host: {pcie: 100G}\n")),
			     "congestion.algorithm=none")),
		    100, 1);
	assert_contains(ERROR_OF(pair, text("host.model=%s", temporary_file("host:\n  pci: 1\n"))).where, ":2");
	assert_contains(ERROR_OF(pair, text("host.model=%s", temporary_file("nic: {mtu: 512}\n"))).message,
			"no section");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_cause_of_a_slow_nic_is_told_apart),	   TEST(cnps_do_not_need_room_in_a_full_receive_buffer),
		TEST(ports_of_a_nic_share_its_pcie_link),	   TEST(bond_spreads_queue_pairs_and_outlives_a_cable),
		TEST(every_model_runs_a_collective_without_fault), TEST(model_can_be_a_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
