const MAP_MARGIN = 36;
const NEAREST_LISTED = 5;
const MOST_LABELS = 30;
const LONGEST_LABEL = 28;

function showMap(map, target) {
  const svg = document.getElementById("map");
  const { width, height } = svg.viewBox.baseVal;
  const add = (tag, attributes, text = "", parent = svg) => {
    const node = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return node;
  };

  const everything = [...map.ellipse, ...map.sources.map((source) => source.at)];
  const [xs, ys] = [0, 1].map((axis) => everything.map((point) => point[axis]));
  const span = (values) => Math.max(...values) - Math.min(...values) || 1e-9;
  const middle = (values) => (Math.max(...values) + Math.min(...values)) / 2;
  const zoom = Math.min((width - 2 * MAP_MARGIN) / span(xs), (height - 2 * MAP_MARGIN) / span(ys));
  const [centreX, centreY] = [middle(xs), middle(ys)];
  const onScreen = ([x, y]) => [width / 2 + zoom * (x - centreX), height / 2 - zoom * (y - centreY)];

  svg.replaceChildren();
  add("polygon", { points: map.ellipse.map(onScreen).join(" ") });
  const marks = [{ name: target, at: map.target, class: "here" }, ...map.sources];
  const taken = marks.map((mark) => {
    const [cx, cy] = onScreen(mark.at);
    const dot = add("circle", { cx, cy, r: mark.class ? 7 : 4, class: mark.class ?? "" });
    add("title", {}, mark.name, dot);
    return dot.getBBox();
  });

  // Nearest first, each label takes the first free side of its dot, or is left to the dot's tooltip.
  const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  for (const mark of marks.slice(0, MOST_LABELS)) {
    const [x, y] = onScreen(mark.at);
    const text = mark.name.length > LONGEST_LABEL ? mark.name.slice(0, LONGEST_LABEL - 1) + "…" : mark.name;
    const sides = [[9, 5, "start"], [-9, 5, "end"], [0, -12, "middle"], [0, 22, "middle"], [-5, 18, "end"], [5, -9, "start"]];
    for (const [index, [dx, dy, anchor]] of sides.entries()) {
      const label = add("text", { x: x + dx, y: y + dy, "text-anchor": anchor, class: mark.class ?? "" }, text);
      const box = label.getBBox();
      const free = box.x > 0 && box.x + box.width < width && !taken.some((other) => overlap(box, other));
      if (free || (mark.class && index === sides.length - 1)) {
        taken.push(box);
        break;
      }
      label.remove();
    }
  }

  const items = map.sources.slice(0, NEAREST_LISTED).map(({ name, description }) =>
    Object.assign(document.createElement("li"), { textContent: description ? `${name}: ${description}` : name }),
  );
  document.getElementById("nearest").replaceChildren(...items);
}
