#include "sim/incidents.h"

#include <math.h>
#include <stdlib.h>

#include "sim/manager.h"
#include "sim/rerouting.h"

#define EVERY_GROUP UINT32_MAX
#define SLOWEST_PAUSE_RESPONSE (10 * VS_US)

/* What happens to each occurrence, in this order when they fall together. */
enum step {
	BEGIN,
	END,
	ROUTES_LEARN,
	ROUTES_FORGET,
	STEPS
};

struct occurrence {
	vs_time start;
	uint32_t group;
};

struct schedule {
	struct vs_fault *fault;
	struct vs_fifo occurrences; /* the last has not begun, unless there are no more */
	uint32_t next[STEPS];	    /* the number of the one that each step comes to next */
	struct vs_random random;
	vs_time *mended_at; /* by group, under mtbf */
	vs_time reroute_after;
	uint32_t idle_steps;
};

/* The faults that an order was for. */
struct ticket {
	uint32_t first, count; /* in ticketed */
};

struct vs_incidents {
	struct vs_fabric *fabric;
	struct schedule *schedules;
	size_t count;
	struct vs_rerouting rerouting;
	struct vs_manager manager;
	/* By port. */
	bool *is_cut;
	uint32_t *unswept; /* the times that it has gone down and not been made active again */
	uint32_t *swept;   /* ports that are active again as soon as a manager is in charge */
	size_t swept_count;
	vs_time alarm_for;
	vs_time settled_at; /* the last orders, and the pauses that they cause, have arrived */
	uint32_t *touched;  /* ports, at one instant */
	size_t touched_count;
	struct ticket *tickets;
	struct vs_fault **ticketed;
	uint32_t ticket_count, ticketed_count;
};

static const struct occurrence *occurrence_at(const struct schedule *schedule, uint32_t number)
{
	return VS_FIFO_AT(&schedule->occurrences, struct occurrence, number);
}

/* The groups together are one Poisson process. Each failure falls on one of them, and is void if that is down. */
static struct occurrence draw_failure(struct schedule *schedule, vs_time after)
{
	const struct vs_fault *fault = schedule->fault;
	struct occurrence next = { after, 0 };

	if (schedule->occurrences.tail - schedule->next[END] == fault->groups)
		next.start = VS_MAX(after, schedule->mended_at[occurrence_at(schedule, schedule->next[END])->group]);
	while (next.start < VS_LONGEST_RUN) {
		double wait =
			-log(1 - vs_random_fraction(&schedule->random)) * (double)fault->config->mtbf / fault->groups;

		next.start += ((vs_time)VS_MIN(wait, (double)VS_LONGEST_RUN) / VS_NS + 1) * VS_NS;
		next.group = vs_random_below(&schedule->random, fault->groups);
		if (next.start >= schedule->mended_at[next.group])
			break;
	}
	if (next.start < VS_LONGEST_RUN)
		schedule->mended_at[next.group] =
			fault->config->length == VS_UNSET ? VS_NEVER : next.start + fault->config->length;
	return next;
}

static void plan_next(struct schedule *schedule, vs_time after, bool is_first)
{
	const struct vs_fault_config *config = schedule->fault->config;
	struct occurrence next = { after, EVERY_GROUP };

	if (config->mtbf != VS_UNSET)
		next = draw_failure(schedule, after);
	else if (!is_first)
		next.start = config->every == VS_UNSET ? VS_NEVER : after + config->every;
	if (next.start < VS_LONGEST_RUN)
		*VS_FIFO_PUSH(&schedule->occurrences, struct occurrence) = next;
}

static vs_time time_of_step(const struct schedule *schedule, enum step step)
{
	const struct vs_fault_config *config = schedule->fault->config;
	bool is_ending = step == END || step == ROUTES_FORGET;

	if (schedule->next[step] == schedule->occurrences.tail || (is_ending && config->length == VS_UNSET))
		return VS_NEVER;
	return occurrence_at(schedule, schedule->next[step])->start + (is_ending ? config->length : 0) +
	       (step >= ROUTES_LEARN && config->down ? schedule->reroute_after : 0);
}

vs_time vs_incidents_next(const struct vs_incidents *incidents)
{
	vs_time next = incidents->manager.takeover_at;

	for (size_t i = 0; i < incidents->count; i++)
		for (enum step step = BEGIN; step < STEPS; step++)
			next = VS_MIN(next, time_of_step(&incidents->schedules[i], step));
	return next;
}

static bool is_hit(const struct vs_fault_port *port, const struct occurrence *occurrence)
{
	return occurrence->group == EVERY_GROUP || occurrence->group == port->group;
}

static void take_step(struct vs_incidents *incidents, struct schedule *schedule, enum step step)
{
	struct vs_fault *fault = schedule->fault;
	struct occurrence occurrence = *occurrence_at(schedule, schedule->next[step]++);

	for (const struct vs_fault_port *port = fault->ports; port < fault->ports + fault->port_count; port++) {
		if (!is_hit(port, &occurrence))
			continue;
		if (step <= END)
			VS_APPEND(incidents->touched, incidents->touched_count, port->port);
		else if (fault->config->down)
			vs_rerouting_note(&incidents->rerouting, port->port, step == ROUTES_LEARN);
		if (!fault->config->down || incidents->fabric->graph->configs[0]->protocol == VS_ROCE)
			continue;
		incidents->unswept[port->port] += step == BEGIN;
		if (step == ROUTES_FORGET)
			VS_APPEND(incidents->swept, incidents->swept_count, port->port);
	}
	schedule->idle_steps++;
	schedule->occurrences.head += step == ROUTES_FORGET;
	if (step == BEGIN) {
		fault->occurrences++;
		plan_next(schedule, occurrence.start, false);
	}
}

static void add_effect(struct vs_incidents *incidents, struct vs_fault *fault, const struct vs_fault_port *port,
		       struct vs_link_order *order)
{
	const struct vs_fault_config *config = fault->config;

	order->is_down |= config->down;
	order->storms |= config->pause_storm && port->is_named;
	if (config->rate != VS_UNSET)
		order->byte_time = VS_MAX(order->byte_time, vs_byte_time_at(config->rate));
	if (config->loss != VS_UNSET)
		order->loss += (1 - order->loss) * config->loss;
	if (!fault->has_met_packet)
		VS_APPEND(incidents->ticketed, incidents->ticketed_count, fault);
}

/* The first of a fault's entries for this port or a later one. */
static const struct vs_fault_port *entries_from(const struct vs_fault *fault, uint32_t port)
{
	const struct vs_fault_port *first = fault->ports;

	for (size_t count = fault->port_count; count; count /= 2) {
		if (first[count / 2].port < port)
			first += count-- / 2 + 1;
	}
	return first;
}

static void send_order(struct vs_incidents *incidents, struct vs_engine *engine, vs_time at, uint32_t number)
{
	const struct vs_graph *graph = incidents->fabric->graph;
	uint32_t node = vs_port_owner(graph, number);
	struct vs_link_order order = { .byte_time = vs_byte_time_at(graph->ends[number].rate),
				       .is_down = vs_is_down(graph, number) };
	uint32_t first = incidents->ticketed_count;

	for (const struct schedule *schedule = incidents->schedules; schedule < incidents->schedules + incidents->count;
	     schedule++) {
		const struct vs_fault_port *end = schedule->fault->ports + schedule->fault->port_count;

		for (const struct vs_fault_port *entry = entries_from(schedule->fault, number);
		     entry < end && entry->port == number; entry++)
			for (uint32_t active = schedule->next[END]; active != schedule->next[BEGIN]; active++)
				if (is_hit(entry, occurrence_at(schedule, active)))
					add_effect(incidents, schedule->fault, entry, &order);
	}
	incidents->settled_at = VS_MAX(incidents->settled_at, at + graph->ends[number].delay + SLOWEST_PAUSE_RESPONSE);
	incidents->is_cut[number] = order.is_down;
	order.has_link = !order.is_down && incidents->unswept[number];
	order.is_down |= order.has_link;
	if (incidents->ticketed_count > first) {
		VS_APPEND(incidents->tickets, incidents->ticket_count,
			  ((struct ticket){ first, incidents->ticketed_count - first }));
		order.ticket = incidents->ticket_count;
	}
	*(struct vs_link_order *)vs_engine_order(engine, node, at,
						 vs_tag(VS_EVENT_LINK, number - graph->first_port[node])) = order;
}

static int compare_ports(const void *a, const void *b)
{
	return VS_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void order_touched(struct vs_incidents *incidents, struct vs_engine *engine, vs_time at)
{
	if (incidents->touched_count)
		qsort(incidents->touched, incidents->touched_count, sizeof *incidents->touched, compare_ports);
	for (size_t i = 0; i < incidents->touched_count; i++)
		if (!i || incidents->touched[i] != incidents->touched[i - 1])
			send_order(incidents, engine, at, incidents->touched[i]);
	incidents->touched_count = 0;
}

static void activate_swept(struct vs_incidents *incidents)
{
	for (size_t i = 0; i < incidents->swept_count; i++) {
		incidents->unswept[incidents->swept[i]]--;
		VS_APPEND(incidents->touched, incidents->touched_count, incidents->swept[i]);
	}
	incidents->swept_count = 0;
}

static void act(struct vs_incidents *incidents, struct vs_engine *engine, vs_time at)
{
	for (struct schedule *schedule = incidents->schedules; schedule < incidents->schedules + incidents->count;
	     schedule++)
		for (enum step step = BEGIN; step < STEPS; step++)
			while (time_of_step(schedule, step) == at)
				take_step(incidents, schedule, step);
	incidents->settled_at = VS_MAX(incidents->settled_at, at);
	if (at == incidents->manager.takeover_at)
		vs_manager_update(&incidents->manager, incidents->is_cut, at);
	if (incidents->manager.is_in_charge)
		activate_swept(incidents);
	order_touched(incidents, engine, at);
	vs_manager_update(&incidents->manager, incidents->is_cut, at);
	if (incidents->manager.is_in_charge)
		vs_rerouting_install(&incidents->rerouting, engine, at);
}

/* An alarm can ring a window late, so each is set two windows early. */
static void look_ahead(struct vs_incidents *incidents, struct vs_engine *engine)
{
	vs_time margin = 2 * engine->lookahead;
	vs_time next = vs_incidents_next(incidents);

	for (; next < vs_engine_time(engine) + margin; next = vs_incidents_next(incidents))
		act(incidents, engine, next);
	if (next != VS_NEVER && next != incidents->alarm_for)
		vs_engine_set_alarm(engine, next - margin);
	incidents->alarm_for = next;
}

/* Faults that come again would keep a stalled run going for ever. It is given up once nothing has been on its way
 * for two rounds of each of them, and of each of their groups. */
static bool is_hopeless(struct vs_incidents *incidents, const struct vs_engine *engine)
{
	vs_time next = vs_engine_next_window(engine);
	/* An earlier event may be the faults' own doing. If it is traffic that they let go, a port says so. */
	bool is_alive = next != VS_NEVER && next > incidents->settled_at;
	bool may_help = next != VS_NEVER || incidents->manager.takeover_at != VS_NEVER;

	for (struct schedule *schedule = incidents->schedules; schedule < incidents->schedules + incidents->count;
	     schedule++) {
		uint32_t round = STEPS * (schedule->fault->config->mtbf == VS_UNSET ? 1 : schedule->fault->groups);

		schedule->idle_steps *= !is_alive;
		for (enum step step = BEGIN; step < STEPS; step++)
			may_help |= time_of_step(schedule, step) != VS_NEVER && schedule->idle_steps <= 2 * round;
	}
	return !may_help;
}

static void add_schedule(struct vs_incidents *incidents, struct vs_fault *fault)
{
	struct schedule schedule = {
		.fault = fault,
		.random = vs_random_stream(incidents->fabric->graph->configs[0]->seed, VS_STREAM_FAULT,
					   incidents->count + 1),
		.mended_at = VS_NEW(vs_time, fault->groups),
		.reroute_after = fault->config->reroute_after == VS_UNSET ? incidents->manager.sweep
									  : fault->config->reroute_after,
	};

	plan_next(&schedule, fault->config->at, true);
	VS_APPEND(incidents->schedules, incidents->count, schedule);
	for (size_t i = 0; i < fault->port_count; i++)
		vs_fabric_allow_orders(incidents->fabric, fault->ports[i].port);
}

void vs_incidents_add(struct vs_incidents *incidents, struct vs_engine *engine, struct vs_fault *fault)
{
	add_schedule(incidents, fault);
	look_ahead(incidents, engine);
}

void vs_incidents_follow_skip(struct vs_incidents *incidents, struct vs_engine *engine)
{
	incidents->alarm_for = VS_NEVER;
	look_ahead(incidents, engine);
}

void vs_incidents_set_active(struct vs_incidents *incidents, struct vs_engine *engine, uint32_t port, bool is_active,
			     vs_time at)
{
	incidents->unswept[port] = !is_active;
	incidents->manager.management->has_guest |= is_active;
	send_order(incidents, engine, at, port);
}

struct vs_incidents *vs_incidents_start(struct vs_faults *faults, struct vs_fabric *fabric,
					const struct vs_routes *routes, struct vs_engine *engine)
{
	const struct vs_graph *graph = fabric->graph;
	struct vs_incidents *incidents = VS_NEW(struct vs_incidents, 1);

	incidents->fabric = fabric;
	incidents->rerouting = (struct vs_rerouting){ .graph = graph, .planned = routes };
	incidents->is_cut = VS_NEW(bool, graph->ports);
	incidents->unswept = VS_NEW(uint32_t, graph->ports);
	vs_manager_start(&incidents->manager, graph, &faults->management);
	for (size_t i = 0; i < faults->count; i++)
		add_schedule(incidents, faults->items[i]);
	for (uint32_t port = 0; port < graph->ports; port++) {
		if (vs_is_down(graph, port) || !incidents->manager.is_in_charge) {
			incidents->unswept[port] = !incidents->manager.is_in_charge;
			vs_fabric_allow_orders(fabric, port);
			VS_APPEND(incidents->touched, incidents->touched_count, port);
		}
	}
	act(incidents, engine, 0);
	look_ahead(incidents, engine);
	return incidents;
}

void vs_incidents_free(struct vs_incidents *incidents)
{
	if (!incidents)
		return;
	for (size_t i = 0; i < incidents->count; i++) {
		vs_fifo_free(&incidents->schedules[i].occurrences);
		free(incidents->schedules[i].mended_at);
	}
	vs_rerouting_free(&incidents->rerouting);
	free(incidents->schedules);
	free(incidents->touched);
	free(incidents->is_cut);
	free(incidents->unswept);
	free(incidents->swept);
	free(incidents->tickets);
	free(incidents->ticketed);
	free(incidents);
}

static void redeem(struct vs_incidents *incidents, uint32_t number)
{
	struct ticket ticket = incidents->tickets[number - 1];

	for (uint32_t i = 0; i < ticket.count; i++)
		incidents->ticketed[ticket.first + i]->has_met_packet = true;
}

bool vs_incidents_on_report(struct vs_incidents *incidents, struct vs_engine *engine, const struct vs_report *report,
			    enum vs_audience audience)
{
	const struct vs_ticket_report *said = (const void *)&report->message;

	if (said->kind == VS_TICKET_REPORT && said->ticket == VS_SIGN_OF_LIFE)
		for (size_t i = 0; i < incidents->count; i++)
			incidents->schedules[i].idle_steps = 0;
	else if (said->kind == VS_TICKET_REPORT)
		redeem(incidents, said->ticket);
	else if (report->node != engine->clock_id)
		return false;
	else if (audience == VS_GUESTS || (audience == VS_JOBS && !is_hopeless(incidents, engine)))
		look_ahead(incidents, engine);
	return true;
}

/* A cable that was never there met no packet, but mattered if the switch that lacked it had work. */
static bool has_changed_routes(const struct vs_incidents *incidents, const struct vs_fault *fault, uint32_t port)
{
	const struct vs_graph *graph = incidents->fabric->graph;
	uint32_t node = vs_port_owner(graph, port);

	for (uint32_t other = graph->first_port[node];
	     vs_fault_is_routed_around(fault->config) && other < graph->first_port[node + 1]; other++) {
		const struct vs_counters *counters = &vs_fabric_port(incidents->fabric, other)->counters;

		if (vs_is_trunk(graph, port) && (counters->drops || (vs_is_trunk(graph, other) && counters->tx_frames)))
			return true;
	}
	return false;
}

void vs_incidents_finish(struct vs_incidents *incidents)
{
	const struct vs_manager_node *lost = incidents->manager.management->lost.node;

	for (size_t i = 0; i < incidents->count; i++) {
		struct vs_fault *fault = incidents->schedules[i].fault;

		for (size_t j = 0; j < fault->port_count && !fault->has_met_packet; j++) {
			const struct vs_port *port = vs_fabric_port(incidents->fabric, fault->ports[j].port);

			if (port->backlog && port->extras->order.ticket)
				redeem(incidents, port->extras->order.ticket);
			fault->has_met_packet |=
				has_changed_routes(incidents, fault, port->number) ||
				(fault->config->down && fault->occurrences && lost && lost->first_port == port->number);
		}
	}
}
