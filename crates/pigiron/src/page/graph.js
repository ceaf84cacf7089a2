// Lays a dataflow out in layers: each step's inputs and card in; rows of cards, and the edges between them, out.

/** For each step, its layer. A step sits just above the first that reads it, so that edges are short. */
function layersOf(inputs) {
  const layers = [];
  inputs.forEach((from) => layers.push(from.reduce((layer, input) => Math.max(layer, layers[input] + 1), 0)));
  const firstReader = inputs.map(() => Infinity);
  for (let step = inputs.length - 1; step >= 0; step--) {
    if (firstReader[step] < Infinity) layers[step] = firstReader[step] - 1;
    inputs[step].forEach((input) => (firstReader[input] = Math.min(firstReader[input], layers[step])));
  }
  return layers;
}

/** Sorts each row by where its neighbours are in the row before it, which leaves few crossings. */
function untangle(rows, side) {
  for (const row of rows) {
    for (const node of row) {
      if (node[side].length) node.x = node[side].reduce((sum, other) => sum + other.x, 0) / node[side].length;
    }
    row.sort((a, b) => a.x - b.x);
    spread(row);
  }
}

function spread(row) {
  row.forEach((node, position) => (node.x = (position + 0.5) / row.length));
}

/** Puts the cards into `graph`, and gives the edges as `{ from, to, path }`. */
function drawGraph(graph, svg, inputs, cards) {
  const layers = layersOf(inputs);
  const rows = [];
  const place = (layer, box) => {
    const node = { box, above: [], below: [] };
    (rows[layer] ??= []).push(node);
    return node;
  };
  const link = (upper, lower) => (upper.below.push(lower), lower.above.push(upper), lower);
  // An edge that passes a layer has a lane in it, which all the edges from one step share.
  const trails = cards.map((card, step) => [place(layers[step], card)]);
  const lane = () => Object.assign(document.createElement("div"), { className: "lane" });
  const edges = inputs.flatMap((from, to) =>
    [...new Set(from)].map((input) => {
      const [trail, length] = [trails[input], layers[to] - layers[input]];
      while (trail.length < length) trail.push(link(trail.at(-1), place(layers[input] + trail.length, lane())));
      const nodes = [...trail.slice(0, length), link(trail[length - 1], trails[to][0])];
      return { from: input, to, nodes, path: svg.appendChild(document.createElementNS(svg.namespaceURI, "path")) };
    }),
  );

  rows.forEach(spread);
  untangle(rows, "above");
  untangle([...rows].reverse(), "below");
  untangle(rows, "above");
  for (const row of rows) {
    const layer = graph.appendChild(Object.assign(document.createElement("div"), { className: "layer" }));
    layer.style.setProperty("--cards", row.filter((node) => node.box.className !== "lane").length || 1);
    layer.append(...row.map((node) => node.box));
  }

  new ResizeObserver(() => {
    const outlines = edges.map((edge) => outline(edge.nodes));
    edges.forEach((edge, position) => edge.path.setAttribute("d", outlines[position]));
  }).observe(graph);
  return edges;
}

/** Straight down within a layer, and curved between layers, so that it crosses no card. */
function outline(nodes) {
  const middle = ({ box }) => box.offsetLeft + box.offsetWidth / 2;
  const floor = ({ box }) => box.parentNode.offsetTop + box.parentNode.offsetHeight;
  const [first, last] = [nodes[0], nodes.at(-1)];
  const entry = (last.above.filter((node) => node.x < nodes.at(-2).x).length + 0.5) / last.above.length - 0.5;
  let path = `M${middle(first)} ${first.box.offsetTop + first.box.offsetHeight}`;
  nodes.slice(1).forEach((node, before) => {
    const [x0, y0] = [middle(nodes[before]), floor(nodes[before])];
    const [x1, y1] = [middle(node) + (node === last ? entry * 80 : 0), node.box.offsetTop - 6];
    path += `V${y0}C${x0} ${(y0 + y1) / 2} ${x1} ${(y0 + y1) / 2} ${x1} ${y1}`;
  });
  return `${path}v5m-4 -5l4 5l4 -5`;
}
