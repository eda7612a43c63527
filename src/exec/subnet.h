/* subnet.h: an InfiniBand subnet as management packets see it. For this folder.
 *
 * Those packets take their time, and follow the cables and the tables, but take no bandwidth. */
#pragma once

#include <infiniband/mad.h>

#include "exec/port.h"

enum {
	VS_PERMISSIVE_LID = 0xffff,
	VS_LAST_PORT = 254,
	VS_NO_LFT_PORT = 255,
	VS_MAD_UNSUPPORTED = 0x000c, /* a status, for a method or an attribute */
	VS_MAD_BAD_VALUE = 0x001c,
	VS_SA_HEADER = 56,
};

/* What a manager has written to a NIC's port, or to any of a switch's. */
struct vs_port_settings {
	uint8_t info[IB_SMP_DATA_SIZE];
	bool is_written;
	uint32_t armed_in;	     /* one more than the link's changes when it was armed */
	uint32_t managers;	     /* that hold its issm device open */
	struct vs_tally at_reset[2]; /* of the narrow counters, and of the wide */
};

struct vs_switch_settings {
	struct vs_port_settings own; /* port 0 */
	uint8_t info[IB_SMP_DATA_SIZE];
	uint8_t *lft;	       /* as it was written, by LID */
	uint16_t *forwarding;  /* the same, as packets read it */
	uint32_t seen_changes; /* of its links, when the manager last cleared the bit */
};

struct vs_subnet {
	struct vs_world *world;
	const struct vs_graph *graph;
	struct vs_routes *routes;
	bool is_open; /* to a program as its manager */
	struct vs_port_settings *ports;
	struct vs_switch_settings *switches;
	/* The first port of a shortest way to each node, from the switch that was last asked. */
	uint32_t *first_hops, *queue;
	struct vs_umad_state *umad;
};

/* Where a management packet has got to. */
struct vs_mad_place {
	uint32_t node;
	uint32_t port; /* among all, by which it came in; VS_NO_PORT at a switch that it began on */
};

/* subnet.c. world->subnet stays NULL on RoCE. */
void vs_subnet_start(struct vs_world *world);
void vs_subnet_free(struct vs_subnet *subnet);
uint32_t vs_lid_of_switch(const struct vs_subnet *subnet, uint32_t node);
/* Where the built-in manager runs. */
struct vs_mad_place vs_manager_place(const struct vs_subnet *subnet);
uint32_t vs_manager_lid(const struct vs_subnet *subnet, const struct vs_port_settings *settings);
/* The port's number, or VS_NO_LFT_PORT, for so many LIDs. */
void vs_read_lft(struct vs_subnet *subnet, uint32_t node, uint32_t first_lid, uint32_t count, uint8_t *numbers);
void vs_write_lft(struct vs_subnet *subnet, uint32_t node, uint32_t first_lid, const uint8_t numbers[IB_SMP_DATA_SIZE]);
void vs_give_lid(struct vs_subnet *subnet, uint32_t nic, uint32_t lid, uint32_t lmc);
/* Each moves place, adds to *flight, and returns false if the packet is lost. */
bool vs_cross_cable(const struct vs_subnet *subnet, uint32_t port, struct vs_mad_place *place, vs_time *flight);
bool vs_go_to_lid(struct vs_subnet *subnet, uint32_t lid, struct vs_mad_place *place, vs_time *flight);

/* agents.c, performance.c. Each turns a request into its answer, and returns the status. */
uint16_t vs_answer_smp(struct vs_subnet *subnet, struct vs_mad_place place, uint8_t *mad);
uint16_t vs_answer_performance(struct vs_subnet *subnet, struct vs_mad_place place, uint8_t *mad);
/* administrator.c. *mad may grow. */
uint16_t vs_answer_query(struct vs_subnet *subnet, uint8_t **mad, size_t *size);

/* umad.c */
long vs_open_umad(struct vs_world *world, uint32_t nic, dev_t device);
long vs_open_issm(struct vs_world *world, uint32_t nic, dev_t device);
void vs_umad_free(struct vs_umad_state *state);

static inline struct vs_switch_settings *vs_settings_of(const struct vs_subnet *subnet, uint32_t node)
{
	return &subnet->switches[node - subnet->graph->hosts];
}

/* A NIC is a node of its own, with one port. */
static inline uint32_t vs_number_of(const struct vs_graph *graph, uint32_t port)
{
	return port == VS_NO_PORT ? 0 : vs_is_nic(graph, port) ? 1 : vs_port_number(graph, port);
}

static inline uint32_t vs_last_number_of(const struct vs_graph *graph, uint32_t node)
{
	return vs_number_of(graph, graph->first_port[node + 1] - 1);
}
