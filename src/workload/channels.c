/* NCCL on one host: a worker for each lane of each call, and the proxy that drives the NICs.
 *
 * Between hosts, the receiver grants each slot of its buffer with a small RDMA write, and the sender answers with a
 * write with immediate data. A link through SHARP has both ends on one host, which needs to send no grants. */
#include <stdlib.h>

#include "workload/channels.h"

enum {
	GRANT_BYTES = 64
};

static void *allocate_lines(struct vs_channels *channels, size_t size)
{
	return vs_arena_alloc(&channels->runner->arena, VS_DIV_UP(size, 64), 64);
}

static struct link *link_of(struct vs_channels *channels, uint64_t key)
{
	uint64_t number = vs_map_get(&channels->link_numbers, key);

	if (number)
		return channels->links[number - 1];

	const struct vs_wire *wire = vs_wire_of(channels->runner->job, key);
	struct link *link = allocate_lines(channels, sizeof *link + (wire ? VS_SLOTS * sizeof(struct slice) : 0));

	link->wire = wire;
	link->is_to_tree = vs_is_sharp_key(key);
	link->room = VS_SLOTS;
	if (wire)
		link->timer = vs_host_add_timer(channels->runner->host, &channels->for_proxy, link);
	VS_APPEND(channels->links, channels->link_count, link);
	vs_map_add(&channels->link_numbers, key, channels->link_count);
	return link;
}

static bool can_step(const struct worker *worker)
{
	struct link *const *link = worker->links;

	for (uint32_t i = 0; i < worker->lane.from_count; i++, link++)
		if (worker->step.receives && !((*link)->arrived >> (*link)->taken % VS_SLOTS & 1))
			return false;
	for (uint32_t i = 0; i < worker->lane.to_count; i++, link++)
		if (worker->step.sends && (*link)->room < worker->plan->slots)
			return false;
	return true;
}

static void try_to_step(struct vs_channels *channels, struct vs_engine *engine, struct worker *worker)
{
	if (!worker || worker->is_busy || !can_step(worker))
		return;

	struct vs_host *host = channels->runner->host;
	double bytes = (double)vs_with_flags(worker->plan, worker->step.bytes);
	vs_time done = engine->now + worker->latency + vs_copying_time(&worker->lane, bytes, host->config);

	if (worker->step.sends && worker->nvlink_copies > 0) {
		vs_time left_gpu =
			vs_host_use_nvlink(host, engine->now, worker->gpu,
					   vs_time_at_limit(bytes * worker->nvlink_copies, worker->nvlink_rate));

		host->bytes_between_gpus += (uint64_t)(bytes * worker->nvlink_copies);
		done = VS_MAX(done, left_gpu);
	}
	worker->is_busy = true;
	worker->began = VS_MIN(worker->began, engine->now);
	vs_host_set_timer(host, engine, worker->timer, done);
}

static struct vs_nic_qp *qp_for(struct vs_runner *runner, struct link *link, uint32_t slice)
{
	if (runner->job->qps > 1 && !link->is_to_tree)
		return vs_runner_qp(runner, link->wire, slice % runner->job->qps);
	if (!link->qp)
		link->qp = vs_runner_qp(runner, link->wire, 0);
	return link->qp;
}

static void post_granted_slices(struct vs_runner *runner, struct vs_engine *engine, struct link *link)
{
	for (; link->grants && link->posted != link->noticed; link->grants--, link->posted++) {
		struct slice slice = link->slices[link->posted % VS_SLOTS];
		struct vs_send_wr wr = vs_job_request(link->is_to_tree ? VS_OP_SEND_IMM : VS_OP_WRITE_IMM, slice.bytes);

		wr.id = slice.slots;
		wr.immediate = link->posted;
		wr.signaled = true;
		vs_nic_post_send(qp_for(runner, link, link->posted), engine, &wr);
	}
}

static void give_grants(struct vs_runner *runner, struct vs_engine *engine, struct link *link, uint32_t slots)
{
	struct vs_send_wr wr = vs_job_request(VS_OP_WRITE, GRANT_BYTES);

	for (; link->grants_to_give && link->granted + slots <= VS_SLOTS; link->grants_to_give--) {
		link->granted += slots;
		vs_post_job_receive(qp_for(runner, link, link->receives++));
		if (link->is_to_tree) {
			link->grants++;
			post_granted_slices(runner, engine, link);
		} else {
			vs_nic_post_send(qp_for(runner, link, 0), engine, &wr);
		}
	}
}

static void pass_on(struct vs_channels *channels, struct vs_engine *engine, const struct worker *worker,
		    struct link *link)
{
	struct vs_runner *runner = channels->runner;
	const struct vs_plan *plan = worker->plan;
	uint32_t slot = link->made++ % VS_SLOTS;

	link->room -= plan->slots;
	if (link->wire) {
		runner->outstanding++;
		link->slices[slot] = (struct slice){ (uint32_t)vs_with_flags(plan, worker->step.bytes), plan->slots };
		vs_host_set_timer(runner->host, engine, link->timer, engine->now + runner->host->config->proxy_latency);
	} else {
		link->arrived |= 1U << slot;
		try_to_step(channels, engine, link->receiver);
	}
}

static void free_slots(struct vs_channels *channels, struct vs_engine *engine, struct link *link, uint32_t slots)
{
	link->arrived &= ~(1U << link->taken++ % VS_SLOTS);
	if (link->wire) {
		link->granted -= slots;
		give_grants(channels->runner, engine, link, slots);
	} else {
		link->room += slots;
		try_to_step(channels, engine, link->sender);
	}
}

static void attach(struct vs_channels *channels, struct vs_engine *engine, struct worker *worker,
		   const struct vs_peers *peers)
{
	struct vs_runner *runner = channels->runner;
	const struct vs_call *call = worker->launch->call;
	const struct vs_lane_plan *lane = &worker->lane;
	uint32_t rank = runner->first_rank + worker->launch->errand.gpu;
	struct vs_team team = vs_team_of(call, rank);
	uint32_t copies = 0;
	bool has_wire = false;

	for (uint32_t i = 0; i < lane->from_count; i++) {
		struct link *link = worker->links[i] =
			link_of(channels, vs_link_key(call->stream, lane->family_in, lane->channel,
						      vs_member(team, peers->from[i]), rank));

		link->receiver = worker;
		if (link->wire) {
			has_wire = true;
			link->grants_to_give = lane->receives;
			give_grants(runner, engine, link, call->plan.slots);
		}
	}
	for (uint32_t i = 0; i < lane->to_count; i++) {
		struct link *link = worker->links[lane->from_count + i] =
			link_of(channels, vs_link_key(call->stream, lane->family_out, lane->channel, rank,
						      vs_member(team, peers->to[i])));

		link->sender = worker;
		has_wire |= link->wire != NULL;
		copies += !link->wire || link->wire->crosses_nvlink;
	}
	worker->nvlink_copies = vs_nvlink_copies(&call->plan, lane, copies);
	worker->nvlink_rate = vs_nvlink_rate(&call->plan, runner->host->config);
	worker->latency = vs_step_latency(call, runner->host->config, has_wire);
}

static void detach(struct worker *worker)
{
	for (uint32_t i = 0; i < worker->lane.from_count; i++)
		worker->links[i]->receiver = NULL;
	for (uint32_t i = 0; i < worker->lane.to_count; i++)
		worker->links[worker->lane.from_count + i]->sender = NULL;
}

static void retire(struct vs_channels *channels, struct vs_engine *engine, struct worker *worker)
{
	struct launch *launch = worker->launch;

	launch->began = VS_MIN(launch->began, worker->began);
	worker->launch = NULL;
	worker->next_spare = channels->spare;
	channels->spare = worker;
	if (--launch->workers)
		return;

	struct launch ended = *launch;

	free(launch);
	vs_runner_finish(channels->runner, engine, ended.errand, VS_MIN(ended.began, engine->now));
}

/* The first of its lanes, from this number on, that has anything to do. */
static void take_lane(struct vs_channels *channels, struct vs_engine *engine, struct worker *worker, uint32_t number)
{
	const struct launch *launch = worker->launch;
	const struct vs_plan *plan = worker->plan;
	uint32_t index = vs_team_of(launch->call, channels->runner->first_rank + launch->errand.gpu).own_index;
	struct vs_peers peers;

	for (; number < plan->lanes; number += plan->at_once) {
		worker->lane = vs_plan_lane(plan, index, number, &peers);
		if (!worker->lane.steps)
			continue;
		worker->lane_number = number;
		worker->steps_done = 0;
		worker->step = vs_plan_step(plan, &worker->lane, 0);
		worker->is_busy = false;
		attach(channels, engine, worker, &peers);
		try_to_step(channels, engine, worker);
		return;
	}
	retire(channels, engine, worker);
}

static void on_step_done(struct vs_channels *channels, struct vs_engine *engine, struct worker *worker)
{
	const struct vs_plan *plan = worker->plan;
	const struct vs_lane_plan *lane = &worker->lane;

	for (uint32_t i = 0; worker->step.sends && i < lane->to_count; i++)
		pass_on(channels, engine, worker, worker->links[lane->from_count + i]);
	for (uint32_t i = 0; worker->step.receives && i < lane->from_count; i++)
		free_slots(channels, engine, worker->links[i], plan->slots);
	worker->steps_timed++;
	worker->sum_of_times += (double)engine->now;
	if (++worker->steps_done == lane->steps) {
		detach(worker);
		take_lane(channels, engine, worker, worker->lane_number + plan->at_once);
		return;
	}
	worker->step = vs_plan_step(plan, lane, worker->steps_done);
	worker->is_busy = false;
	try_to_step(channels, engine, worker);
}

static void on_worker_timer(struct vs_program *program, struct vs_engine *engine, void *subject)
{
	struct vs_channels *channels = VS_CONTAINER(program, struct vs_channels, for_workers);
	struct worker *worker = subject;

	if (worker->is_launched) {
		on_step_done(channels, engine, worker);
	} else {
		worker->is_launched = true;
		take_lane(channels, engine, worker, worker->lane_number);
	}
}

static void on_proxy_timer(struct vs_program *program, struct vs_engine *engine, void *subject)
{
	struct vs_channels *channels = VS_CONTAINER(program, struct vs_channels, for_proxy);

	((struct link *)subject)->noticed++;
	post_granted_slices(channels->runner, engine, subject);
}

static struct worker *hire(struct vs_channels *channels)
{
	struct worker *worker = channels->spare;

	if (worker) {
		channels->spare = worker->next_spare;
		return worker;
	}
	worker = allocate_lines(channels,
				sizeof *worker + 2 * sizeof(struct link *) * channels->runner->job->most_peers);
	worker->timer = vs_host_add_timer(channels->runner->host, &channels->for_workers, worker);
	VS_APPEND(channels->workers, channels->worker_count, worker);
	return worker;
}

void vs_channels_call(struct vs_channels *channels, struct vs_engine *engine, struct vs_errand errand)
{
	struct vs_runner *runner = channels->runner;
	const struct vs_call *call = &runner->job->calls[vs_errand_task(runner, errand)->call];
	struct launch *launch = VS_NEW(struct launch, 1);

	*launch = (struct launch){ errand, call, .began = VS_NEVER };
	do {
		struct worker *worker = hire(channels);

		worker->launch = launch;
		worker->plan = &call->plan;
		worker->gpu = (uint8_t)errand.gpu;
		worker->began = VS_NEVER;
		worker->lane_number = launch->workers;
		worker->is_launched = false;
		vs_host_set_timer(runner->host, engine, worker->timer,
				  engine->now + runner->host->config->launch_latency);
	} while (++launch->workers < call->plan.at_once);
}

void vs_channels_on_completion(struct vs_channels *channels, struct vs_engine *engine, struct vs_nic_qp *qp,
			       const struct vs_wc *wc)
{
	if (!qp->subject)
		qp->subject = link_of(channels, channels->runner->job->wires[qp->cookie].key);

	struct link *link = qp->subject;

	if (wc->kind == VS_WC_RECEIVE_OF_WRITE || wc->kind == VS_WC_RECEIVE) {
		link->arrived |= 1U << wc->immediate % VS_SLOTS;
		try_to_step(channels, engine, link->receiver);
	} else if (wc->kind == VS_WC_WRITTEN) {
		link->grants++;
		post_granted_slices(channels->runner, engine, link);
	} else {
		link->room += wc->id;
		try_to_step(channels, engine, link->sender);
		vs_runner_one_less(channels->runner, engine);
	}
}

struct vs_channels *vs_channels_create(struct vs_runner *runner)
{
	struct vs_channels *channels = VS_NEW(struct vs_channels, 1);

	channels->for_workers = (struct vs_program){ on_worker_timer, .before_timers = vs_workers_prefetch };
	channels->for_proxy = (struct vs_program){ on_proxy_timer, .before_timers = vs_channels_prefetch };
	channels->runner = runner;
	return channels;
}

void vs_channels_free(struct vs_channels *channels)
{
	if (!channels)
		return;
	for (uint32_t i = 0; i < channels->worker_count; i++) {
		struct launch *launch = channels->workers[i]->launch;

		if (launch && !--launch->workers)
			free(launch);
	}

	vs_map_free(&channels->link_numbers);
	free(channels->workers);
	free(channels->links);
	free(channels);
}
