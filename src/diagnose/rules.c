#include "diagnose/rules.h"

#include <stdlib.h>

struct vs_name vs_culprit_name(const struct vs_graph *graph, uint32_t port)
{
	uint32_t node = vs_port_owner(graph, port);
	uint32_t variant = vs_node_variant(graph, node);

	return variant && variant == vs_port_variant(graph, port) ? vs_node_name(graph, node)
								  : vs_port_name(graph, port);
}

bool vs_is_meant_lossless(const struct vs_graph *graph)
{
	for (uint32_t port = vs_graph_nics(graph); port < graph->ports; port++)
		if (vs_port_config(graph, port)->protocol == VS_INFINIBAND ||
		    vs_port_config(graph, port)->sw.pfc.priorities)
			return true;
	return false;
}

void vs_diagnose(struct vs_evidence *evidence)
{
	static const struct vs_counters unused;
	const struct vs_result *result = evidence->result;
	size_t ports = evidence->graph->ports;

	evidence->counters = VS_NEW(const struct vs_counters *, ports);
	for (size_t port = 0; port < ports; port++)
		evidence->counters[port] = &unused;
	for (size_t i = 0; i < result->port_count; i++)
		evidence->counters[result->ports[i].port] = &result->ports[i].counters;
	vs_check_management(evidence);
	vs_check_cables(evidence);
	if (!vs_is_generated(evidence->graph->configs[0])) {
		vs_check_symmetry(evidence);
		vs_check_spelling(evidence);
	}
	vs_check_connections(evidence);
	vs_check_hosts(evidence);
	if (evidence->graph->configs[0]->protocol == VS_ROCE) {
		vs_check_marking(evidence);
		vs_check_buffers(evidence);
	}
	if (evidence->has_run) {
		vs_check_pause_trees(evidence);
		vs_check_outcome(evidence);
	}
	vs_findings_close(&evidence->result->findings);
	free(evidence->counters);
	free(evidence->way.ports);
}
