// A packet, hop by hop, under each protocol.

/** @type {(hop: Hop) => HTMLElement} */
function decodeTree(hop) {
	return el("div.decode", ...Object.entries(hop.headers).map(([header, fields]) => {
		/** @type {(field: string) => boolean} */
		const hasChanged = field => hop.changed.includes(`${header}.${field}`);
		const branch = el("details", el("summary", header.toUpperCase()), ...Object.entries(fields).map(([field, value]) =>
			el(hasChanged(field) ? "div.changed" : "div", el("span", field), el("span", hasChanged(field) && hop.headers_in && el("del", String(hop.headers_in[header][field])), String(value)))));

		return Object.assign(branch, { open: !hop.changed.length || Object.keys(fields).some(hasChanged) });
	}));
}

/** @type {(trace: Trace, go: (index: number) => void) => {element: HTMLElement, show: (index: number) => void}} */
function walk(trace, go) {
	const packet = el("i.packet");
	const stops = trace.hops.map((hop, i) => button("", hop.device, () => go(i)));
	const inside = el("div");
	/** @type {(wanted: number) => void} */
	const show = wanted => {
		const index = Math.min(wanted, stops.length - 1);
		const hop = trace.hops[index];

		if (!hop)
			return;
		packet.style.left = `${100 * (index + 0.5) / stops.length}%`;
		stops.forEach((stop, i) => stop.setAttribute("aria-pressed", String(i === index)));
		fill(inside, [el("h3", `${hop.device}, from ${count(hop.arrive_ns)} to ${count(hop.leave_ns)} ns`), el("p.decision", hop.decision), decodeTree(hop),
			hop.delays.length > 0 && table(["Where the time goes", "ns "], hop.delays.map(delay => [delay.what, count(delay.ns)]))]);
	};

	return { show, element: section(`${protocolName(trace.protocol)}: ${trace.latency_ns === null ? "it did not arrive" : `${count(trace.latency_ns)} ns`}`,
		el("div.path", packet, ...stops), inside) };
}

/** @type {(trace: Trace) => Child[]} */
function traceSections(trace) {
	const traces = trace.other ? [trace, trace.other] : [trace];
	const last = Math.max(...traces.map(each => each.hops.length), 1) - 1;
	const position = slider("Hop", last, go);
	const walks = traces.map(each => walk(each, go));
	let timer = 0;

	/** @param {number} index */
	function go(index) {
		clearTimeout(timer);
		position.value = String(index);
		walks.forEach(each => each.show(index));
	}

	/** @param {number} index */
	function play(index) {
		go(index);
		if (index < last) timer = window.setTimeout(play, 1400, index + 1);
	}

	go(0);
	return [
		section(`An RDMA write of ${size(trace.bytes)} from ${trace.from} to ${trace.to}`,
			el("div.controls", button(".play", "Play", () => play(0)), el("label", position, el("span.quiet", "Marked fields were changed at this hop.")))),
		el("div.beside", ...walks.map(each => each.element)),
	];
}
