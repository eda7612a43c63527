// Draws a fabric in tiers. Where there are too many devices, neighbours share a box, which shows the worst of them.

/** @typedef {{nodes: number[], x: number, y: number, width: number}} Group */

const TIER_HEIGHT = 96, BOX_HEIGHT = 26, LEAST_BOX = 26;

/** @type {(heat: number) => string} */
function colour(heat) {
	return heat > 0 ? `var(--heat${Math.min(Math.ceil(5 * heat), 5)})` : "var(--idle)";
}

class Topology {
	/**
	 * @param {FabricMap} map
	 * @param {Finding[]} findings
	 */
	constructor(map, findings) {
		this.map = map;
		this.ports = portsByNode(map);
		this.tiers = tiersOf(map, this.ports);
		this.faulty = new Set(findings.filter(finding => finding.severity !== "note").map(finding => finding.where));
		this.measure = RATE;
		this.frame = 0;
		this.scale = 1;
		this.port = this.hottest(map.ports);
		this.picture = el("div.picture");
		this.legend = el("div.legend");
		this.cells = el("div");
		this.details = el("div.charts");
		this.moment = el("output");
		this.element = section("Fabric", map.frames > 0 && this.controls(), this.picture, this.legend, this.cells, this.details);
		/** @type {Group[]} by node */
		this.groups = [];
		this.width = 0;
		new ResizeObserver(() => requestAnimationFrame(() => this.resize())).observe(this.picture);
		Promise.resolve().then(() => {
			this.resize();
			this.showPort();
		});
	}

	controls() {
		return el("div.controls",
			tabs(MEASURES.map(measure => measure.name), RATE, measure => this.show(measure, this.frame)),
			el("label", slider("Time", this.map.frames, frame => this.show(this.measure, frame)), this.moment));
	}

	/** @param {Port} port */
	heat(port) {
		if (!this.map.frames)
			return Number(this.faulty.has(portName(this.map, port)) || this.faulty.has(this.map.nodes[port[0]]));
		return readingOf(port, this.measure, this.frame) / (this.measure === RATE ? port[3] : this.scale);
	}

	/** @param {Port[]} ports */
	hottest(ports) {
		/** @type {(port: Port) => number} */
		const rank = port => this.heat(port) * (port[0] < this.map.hosts ? 1 : 1.05);

		return ports.reduce((best, port) => rank(port) > rank(best) ? port : best);
	}

	resize() {
		if (this.picture.clientWidth === this.width)
			return;
		this.width = this.picture.clientWidth;
		this.tiers.forEach((tier, level) => {
			const each = 2 ** Math.max(Math.ceil(Math.log2(tier.length / Math.min(Math.max(this.width / LEAST_BOX, 1), 32))), 0);
			const room = this.width / Math.ceil(tier.length / each);

			for (let i = 0; i * each < tier.length; i++) {
				const group = { nodes: tier.slice(i * each, (i + 1) * each), x: (i + 0.5) * room, width: Math.min(room - 4, 110),
					y: (this.tiers.length - 1 - level) * TIER_HEIGHT + BOX_HEIGHT / 2 + 2 };

				group.nodes.forEach(node => this.groups[node] = group);
			}
		});
		this.show(this.measure, this.frame);
	}

	/** @param {Group} group */
	nameOf(group) {
		const [first, last] = [group.nodes[0], group.nodes[group.nodes.length - 1]].map(node => this.map.nodes[node]);

		return first === last ? first : `${first} to ${last}`;
	}

	drawCables() {
		/** @type {Map<string, {from: Group, to: Group, heat: number}>} */
		const bundles = new Map();

		for (const port of this.map.ports) {
			const [from, to] = [port[0], this.map.ports[port[2]][0]].sort((a, b) => a - b).map(node => this.groups[node]);
			const key = `${from.nodes[0]} ${to.nodes[0]}`;
			const bundle = bundles.get(key) || { from, to, heat: 0 };

			bundle.heat = Math.max(bundle.heat, this.heat(port));
			if (from !== to) bundles.set(key, bundle);
		}
		return [...bundles.values()].sort((a, b) => a.heat - b.heat).map(({ from, to, heat }) => svg("path", {
			d: `M${from.x} ${from.y}Q${(from.x + to.x) / 2} ${(from.y + to.y) / 2 + (from.y === to.y ? 0.9 * TIER_HEIGHT : 0)} ${to.x} ${to.y}`,
			style: `stroke: ${colour(heat)}; stroke-width: ${Math.max(Math.min(18 / Math.sqrt(bundles.size), 2.5), 0.4)}`,
		}));
	}

	/** @param {Group} group */
	drawBox(group) {
		const hottest = this.hottest(group.nodes.flatMap(node => this.ports[node]));
		const heat = this.heat(hottest);
		const label = [this.nameOf(group), group.nodes.length > 1 ? `×${group.nodes.length}` : ""].find(text => 6.5 * text.length < group.width) || "";
		const box = svg("g", { class: `node ${heat > 0.6 ? "hot" : ""} ${group.nodes.includes(this.port[0]) ? "chosen" : ""}`, tabindex: 0, role: "button" },
			svg("title", {}, this.nameOf(group)),
			svg("rect", { x: group.x - group.width / 2, y: group.y - BOX_HEIGHT / 2, width: group.width, height: BOX_HEIGHT, rx: 5, style: `fill: ${colour(heat)}` }),
			svg("text", { x: group.x, y: group.y + 4 }, label));

		box.onclick = () => this.choose(hottest);
		box.onkeydown = event => event.key === "Enter" ? this.choose(hottest) : undefined;
		return box;
	}

	/** @type {(title: string, ports: Port[], label: (port: Port) => string, isChosen: (port: Port) => boolean) => HTMLElement} */
	drawCells(title, ports, label, isChosen) {
		return el("div", el("h3", title), el("div.cells", ...ports.map(port => {
			const cell = button((isChosen(port) ? ".chosen" : "") + (this.heat(port) > 0.6 ? ".hot" : ""), label(port), () => this.choose(port));

			cell.style.background = colour(this.heat(port));
			cell.title = `${portName(this.map, port)} towards ${portName(this.map, this.map.ports[port[2]])}`;
			return cell;
		})));
	}

	/** @type {(measure: number, frame: number) => void} */
	show(measure, frame) {
		const map = this.map;
		const group = this.groups[this.port[0]];

		this.measure = measure;
		this.frame = frame;
		this.scale = measure <= BLOCKED ? 1 : map.ports.reduce((most, port) => {
			const curve = /** @type {Curve | undefined} */ (port[4 + measure]);

			return Math.max(most, curve ? curve[frame ? 1 : 0] : 0);
		}, 1);
		this.moment.textContent = frame ? `${duration((frame - 1) * map.frame_us)} to ${duration(Math.min(frame * map.frame_us, map.end_us))}` : "the whole run";
		fill(this.picture, [svg("svg", { width: this.width, height: (this.tiers.length - 1) * TIER_HEIGHT + BOX_HEIGHT + 4 },
			...this.drawCables(), ...[...new Set(this.groups)].map(each => this.drawBox(each)))]);
		fill(this.legend, map.frames
			? ["0", ...[0, 0.2, 0.4, 0.6, 0.8, 1].map(heat => el("i." + colour(heat).slice(6, -1))), measure <= BLOCKED ? "100%" : MEASURES[measure].text(this.scale),
				el("span", "A box shows its worst port. Click to look inside.")]
			: [el("i.heat5"), "has a finding"]);
		fill(this.cells, [
			group.nodes.length > 1 && this.drawCells(this.nameOf(group), group.nodes.map(node => this.hottest(this.ports[node])),
				port => map.nodes[port[0]], port => port[0] === this.port[0]),
			this.drawCells(`Ports of ${map.nodes[this.port[0]]}`, this.ports[this.port[0]], port => port[1], port => port === this.port),
		]);
	}

	/** @param {Port} port */
	choose(port) {
		this.port = port;
		this.show(this.measure, this.frame);
		this.showPort();
	}

	showPort() {
		const map = this.map, port = this.port;
		const measures = map.frames ? [...MEASURES.keys()] : [];
		const absent = measures.filter(measure => !port[4 + measure]).map(measure => MEASURES[measure].name.toLowerCase());
		/** @type {(measure: number) => Line} */
		const line = measure => ({ label: MEASURES[measure].name, points: [...Array(map.frames + 1).keys()].map(frame =>
			({ x: Math.min(frame * map.frame_us, map.end_us), y: readingOf(port, measure, Math.min(frame + 1, map.frames)) })) });

		replaceWithCharts(this.details, [
			el("p.wide.port", el("strong", portName(map, port)), ` towards ${portName(map, map.ports[port[2]])}`, port[3] > 0 && `, at ${count(port[3])} Gb/s`,
				absent.length > 0 && el("span.quiet", port[4] ? `. No ${absent.join(", ")}.` : ". It sent nothing.")),
			...measures.filter(measure => port[4 + measure]).map(measure => lineChart(MEASURES[measure].title, [line(measure)], duration, MEASURES[measure].text, true)),
		]);
	}
}
