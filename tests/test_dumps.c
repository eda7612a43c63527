/* Fabric dumps and forwarding tables, written here by hand in the tools' formats. */
#include <string.h>

#include "support.h"

/* node2 has one adapter of two, and a link at half width. */
static const char dump[] =
	"#\n# Topology file: generated on Mon Jan  1 00:00:00 2024\n\nvendid=0x2c9\n"
	"Switch\t65 \"S-00000000000000a1\"\t\t# \"MF0;edge 1:MQM9700/U1\" enhanced port 0 lid 9 lmc 0\n"
	"[3]\t\"H-0000000000000b10\"[1](b10) \t\t# \"node10 mlx5_2\" lid 11 4xNDR\n"
	"[4]\t\"H-0000000000000b11\"[1](b11) \t\t# \"node10 mlx5_6\" lid 12 4xNDR\n"
	"[33]\t\"S-00000000000000a2\"[40]\t\t# \"Quantum Mellanox Technologies\" lid 8 4xNDR\n"
	"[34]\t\"S-00000000000000a2\"[41]\t\t# \"Quantum Mellanox Technologies\" lid 8 4xHDR\n"
	"[65]\t\"H-00000000000000c1\"[1](c1) \t\t# \"Mellanox Technologies Aggregation Node\" lid 20 4xNDR\n\n"
	"Switch\t64 \"S-00000000000000a2\"\t\t# \"Quantum Mellanox Technologies\" base port 0 lid 8 lmc 0\n"
	"[7]\t\"H-0000000000000b21\"[1](b21) \t\t# \"node2 mlx5_6\" lid 13 2xNDR\n"
	"[40]\t\"S-00000000000000a1\"[33]\t\t# \"MF0;edge 1:MQM9700/U1\" lid 9 4xNDR\n"
	"[41]\t\"S-00000000000000a1\"[34]\t\t# \"MF0;edge 1:MQM9700/U1\" lid 9 4xHDR\n\n"
	"Ca\t1 \"H-0000000000000b10\"\t\t# \"node10 mlx5_2\"\n"
	"[1](b10) \t\"S-00000000000000a1\"[3]\t\t# lid 11 lmc 0 \"MF0;edge 1:MQM9700/U1\" lid 9 4xNDR\n\n"
	"Ca\t1 \"H-0000000000000b11\"\t\t# \"node10 mlx5_6\"\n"
	"[1](b11) \t\"S-00000000000000a1\"[4]\t\t# lid 12 lmc 0 \"MF0;edge 1:MQM9700/U1\" lid 9 4xNDR\n\n"
	"Ca\t1 \"H-00000000000000c1\"\t\t# \"Mellanox Technologies Aggregation Node\"\n"
	"[1](c1) \t\"S-00000000000000a1\"[65]\t\t# lid 20 lmc 0 \"MF0;edge 1:MQM9700/U1\" lid 9 4xNDR\n\n"
	"Ca\t1 \"H-0000000000000b21\"\t\t# \"node2 mlx5_6\"\n"
	"[1](b21) \t\"S-00000000000000a2\"[7]\t\t# lid 13 lmc 0 \"Quantum Mellanox Technologies\" lid 8 2xNDR\n";

static const char *replaced(const char *whole, const char *old, const char *new)
{
	const char *done = "";

	for (const char *found; (found = strstr(whole, old)); whole = found + strlen(old))
		done = text("%s%.*s%s", done, (int)(found - whole), whole, new);
	return text("%s%s", done, whole);
}

static const char *on(const char *content)
{
	return text("{topology: {kind: file, path: %s}, jobs: [{flows: [{src: NODE10/mlx5_6, dst: node2, bytes: "
		    "40960000}]}]}",
		    temporary_file(content));
}

static void dump_gives_hosts_names_ports_and_rates(void **state)
{
	json_t *result = RUN(on(dump));

	assert_near(number_at(result, "fabric.hosts"), 2, 0);
	assert_near(number_at(result, "fabric.nics"), 3, 0);
	assert_near(number_at(result, "fabric.links"), 5, 0);
	assert_near(number_at(result, "fabric.dump.adapters"), 4, 0);
	assert_near(number_at(result, "fabric.dump.links"), 6, 0);
	assert_string_equal(string_at(result, "fabric.dump.host_names.0"), "node2");
	assert_string_equal(string_at(result, "jobs.0.flows.0.src"), "h1/mlx5_1");
	/* It keeps the place that its name has in a full host. */
	assert_string_equal(string_at(result, "jobs.0.flows.0.dst"), "h0/mlx5_1");
	assert_near(number_at(port_named(result, "S-00000000000000a2/7"), "tx_data_packets"), 10000, 0);
	assert_near(number_at(port_named(result, "edge-1/4"), "tx_data_packets"), 0, 0);
	assert_near(number_at(result, "time_us"), 10000 * 4122 * 8 / 200e3, 5);
	assert_string_equal(string_at(RUN(on(dump), "host.model=dgx-h100",
					  "jobs=[{collective: alltoall, size: 1MiB, hosts: ['node*']}]"),
				      "status"),
			    "completed");
}

static void logs_of_terminals_give_the_same(void **state)
{
	const char *const forms[] = {
		replaced(dump, "\n", "\r\n"),
		replaced(dump, "\n", "\r"),
		replaced(dump, "\t", ""),
		replaced(dump, "\t", "    "),
		replaced(dump, "\n", "\n\n  "),
		replaced(dump, "Switch", "\033[1;32mSWITCH\033[0m"),
		text("\xef\xbb\xbf[root@head ~]# ibnetdiscover\nibwarn: [12] mad_rpc: failed\n%s[root@head ~]# echo "
		     "\"done\"\n[1] 4242\n",
		     dump),
		text("%s%s", dump, dump),
	};
	json_t *clean = RUN(on(dump));

	for (size_t i = 0; i < VS_COUNT(forms); i++)
		assert_true(json_equal(RUN(on(forms[i])), clean));
}

static void damaged_dumps_are_refused_with_their_line(void **state)
{
	struct vs_error err =
		ERROR_OF(on(text("%.*s", (int)(strstr(dump, "Ca\t1 \"H-0000000000000b21") - dump), dump)));

	assert_contains(err.message, "H-0000000000000b21, of which the file has no record");
	assert_contains(err.where, ":13");
	assert_contains(ERROR_OF(on(replaced(dump, "a1\"[4]", "a1\"[3]"))).message, "leads elsewhere on line");
	assert_contains(ERROR_OF(on(replaced(dump, "a2\"[40]", "a\n2\"[40]"))).message, "cut short");
	assert_contains(ERROR_OF(on(dump), "jobs.0.flows.0.dst=node2/mlx5_2").message, "no NIC");
	assert_contains(ERROR_OF(on(dump), "jobs.0.flows.0.dst=node3").message, "no host");
}

/* The first switch's as OpenSM dumps it, and the second's as ibroute -n prints it. */
static const char *tables(int first_out, int second_out)
{
	return text("sm.tables=%s",
		    temporary_file(text("Unicast lids [0-13] of switch Lid 9 guid 0x00000000000000a1 ('edge'):\n"
					"0x000c 004 # Channel Adapter portguid 0x0000000000000b11: 'node10 mlx5_6'\n"
					"0x000d %03d # Channel Adapter portguid 0x0000000000000b21: 'node2 mlx5_6'\n"
					"2 lids dumped\n"
					"Unicast lids [0x0-0xd] of switch Lid 8 guid 0x00000000000000a2 (Quantum):\n"
					"  Lid  Out   Destination\n       Port     Info\n0x000c 040\n0x000d %03d\n",
					first_out, second_out)));
}

static void packets_follow_loaded_tables(void **state)
{
	for (int out = 33; out <= 34; out++)
		assert_near(
			number_at(port_named(RUN(on(dump), tables(out, 7)), text("edge-1/%d", out)), "tx_data_packets"),
			10000, 0);
	assert_contains(findings_of(CHECK(on(dump), tables(255, 7))), "error unreachable");
	assert_contains(ERROR_OF(on(dump), tables(33, 41)).message, "round in a loop");
	assert_contains(ERROR_OF(on(dump), tables(3, 7)).message, "to another NIC");
	assert_contains(ERROR_OF(on(dump), text("sm.tables=%s", temporary_file(dump))).message, "no forwarding table");
}

/* 16 hosts on 2 groups of 4 rails, under 4 spines. */
static json_t *check_rails(const char *old, const char *new)
{
	const char *csv = "a,b,gbps\n";

	for (int host = 0; host < 16; host++)
		for (int rail = 0; rail < 4; rail++)
			csv = text("%sh%d,leaf%d,400\n", csv, host, host / 8 * 4 + rail);
	for (int leaf = 0; leaf < 8; leaf++)
		for (int i = 0; i < 8; i++)
			csv = text("%sleaf%d,spine%d,400\n", csv, leaf, i / 2);
	assert_non_null(strstr(csv, old));
	return CHECK(text("{topology: {kind: file, path: %s}, host: {nics: 4}, routing: updn}",
			  temporary_file(replaced(csv, old, new))));
}

static void cables_that_break_the_pattern_are_named(void **state)
{
	json_t *result = check_rails("h9,leaf5,400\nh9,leaf6", "h9,leaf6,400\nh9,leaf5");

	assert_string_equal(findings_of(result), "warning miscabled at h9/mlx5_1, warning miscabled at h9/mlx5_2");
	assert_contains(string_at(result, "findings.0.message"), "belongs on leaf5");
	result = check_rails("leaf2,spine0,400\nleaf2,spine1", "leaf2,spine3,400\nleaf2,spine1");
	assert_string_equal(findings_of(result), "warning miscabled at leaf2/16");
	assert_contains(string_at(result, "findings.0.message"), "belongs on spine0");
	assert_string_equal(findings_of(check_rails("leaf2,spine0,400\nleaf2,spine1", "leaf2,spine1")),
			    "warning degraded-link at leaf2");
	assert_string_equal(findings_of(check_rails("h3,leaf1,400", "h3,leaf1,200")),
			    "warning degraded-link at leaf1/4");
	assert_contains(findings_of(check_rails("h15,leaf", "h15,lone")), "warning unreachable at h15");
	assert_contains(string_at(finding_coded(check_rails("h15,leaf", "h15,laef"), "unreachable"), "message"),
			"laef4");
	assert_string_equal(findings_of(check_rails("a,b", "a,b")), "");
	assert_near(number_at(check_rails("spine1,400", "spine1,200"), "fabric.oversubscription"), 8.0 / 7, 1e-9);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(dump_gives_hosts_names_ports_and_rates),	 TEST(logs_of_terminals_give_the_same),
		TEST(damaged_dumps_are_refused_with_their_line), TEST(packets_follow_loaded_tables),
		TEST(cables_that_break_the_pattern_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
