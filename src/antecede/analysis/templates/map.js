"use strict";
// Dots are blended straight into pixels: a canvas path for each is too slow for a large map.
const data = JSON.parse(document.getElementById("data").textContent);
const [stage, canvas, legend, card, ring, query, colourBy, found] = [
  "stage", "dots", "legend", "card", "ring", "query", "colour", "found",
].map((id) => document.getElementById(id));
const count = data.id.length;
const xs = Float32Array.from(data.x), ys = Float32Array.from(data.y);
const GREY = "#c3c9d1", FADED = 0xffeeebe8, WHITE = 0xffffffff, LISTED = 50, PRINT_DENSITY = 3, SEARCHED_AS_TYPED = 100_000;
const view = { x: 0, y: 0, zoom: 1 };
const colours = new Uint32Array(count), lit = new Uint8Array(count);
let scheme, chosen = new Set(), matches = null, haystack, pinned = -1, waiting = false;
let width, height, density, image, pixels, unit, litCount, litClusters;

const extent = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
const reachX = extent(xs), reachY = extent(ys);
const screenX = (x) => (x - view.x) * unit * view.zoom + width / 2;
const screenY = (y) => (view.y - y) * unit * view.zoom + height / 2;
const ownersOf = (i) => data.owners[i].map((owner) => data.owner_names[owner]);
const packed = (hex) => 0xff000000 | parseInt(hex.slice(5, 7) + hex.slice(3, 5) + hex.slice(1, 3), 16);

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text ?? "" });
}

// A scheme has its legend's entries, and the entries that each dot belongs to.
const schemes = {
  cluster: () => ({ entries: data.clusters, of: (i) => [data.cluster[i] - 1] }),
  kind: () => ({ entries: data.kinds, of: (i) => [data.kind[i]] }),
  owner() {
    const named = data.owner_colours.length;
    const entries = data.owner_colours.map((colour, owner) => ({ name: data.owner_names[owner], colour }));
    entries.push({ name: "Other owners", colour: "#98a1ad", plain: true }, { name: "No owner named", colour: GREY, plain: true });
    const of = (i) => [...new Set(data.owners[i].map((owner) => Math.min(owner, named)))].sort((a, b) => a - b);
    return { entries, of: (i) => (data.owners[i].length ? of(i) : [named + 1]) };
  },
  year() {
    const entries = [...data.periods, { name: "No date", colour: GREY, plain: true }];
    const of = (year) => (year === null ? data.periods.length : data.periods.findIndex((period) => year <= period.last));
    return { entries, of: (i) => [of(data.year[i])] };
  },
};

function recolour() {
  const { entries, of } = schemes[colourBy.value]();
  scheme = { entries, members: Array.from({ length: count }, (_, i) => of(i)) };
  chosen = new Set();
  const sizes = entries.map(() => 0);
  for (const own of scheme.members) for (const entry of own) sizes[entry]++;
  legend.replaceChildren(...entries.flatMap((entry, number) => (sizes[number] ? legendEntry(entry, number, sizes[number]) : [])));
  relight();
}

function legendEntry(entry, number, size) {
  const button = element("button", "entry"), swatch = element("i", "swatch");
  swatch.style.background = entry.colour;
  button.append(swatch, element("span", "name", entry.name), element("span", "number muted", size.toLocaleString("en")));
  button.ariaPressed = "false";
  button.onclick = () => {
    if (!chosen.delete(number)) chosen.add(number);
    button.ariaPressed = String(chosen.has(number));
    relight();
  };
  return button;
}

// 0 is faded, 1 a dot in grey, 2 one in colour. Each is drawn over the one before.
function relight() {
  const palette = scheme.entries.map((entry) => packed(entry.colour)), listed = [];
  litCount = 0;
  litClusters = new Set();
  for (let i = 0; i < count; i++) {
    const entry = chosen.size ? scheme.members[i].find((own) => chosen.has(own)) : scheme.members[i][0];
    const on = entry !== undefined && (!matches || matches[i]);
    lit[i] = on ? (scheme.entries[entry].plain ? 1 : 2) : 0;
    colours[i] = on ? palette[entry] : FADED;
    if (on) litClusters.add(data.cluster[i]);
    if (on && litCount++ < LISTED) listed.push(i);
  }
  const narrowed = Boolean(matches || chosen.size);
  document.getElementById("tally").textContent = narrowed ? `${litCount.toLocaleString("en")} of ${count.toLocaleString("en")} families` : "";
  found.replaceChildren(...(narrowed ? listed.map(foundEntry) : []));
  if (narrowed && litCount > LISTED) found.append(element("p", "muted", `and ${(litCount - LISTED).toLocaleString("en")} more`));
  redraw();
}

function foundEntry(i) {
  const button = element("button", "entry", data.title[i] ?? data.id[i]);
  button.onclick = () => {
    Object.assign(view, { x: xs[i], y: ys[i], zoom: Math.max(view.zoom, 4) });
    pinned = i;
    redraw();
  };
  return button;
}

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const compact = (text) => text.replace(/[\s/,.:-]/g, "");

function search() {
  const asked = folded(query.value), words = asked.split(/\s+/).filter(Boolean), number = compact(asked);
  haystack ??= data.id.map((id, i) =>
    folded([compact(id), compact(data.members[i]), data.title[i], data.abstract?.[i], ...ownersOf(i)].join("\n")));
  const fits = (text) => words.every((word) => text.includes(word)) || (/\d/.test(number) && text.includes(number));
  matches = words.length ? Uint8Array.from(haystack, fits) : null;
  relight();
}

function resize(wanted = devicePixelRatio) {
  ({ clientWidth: width, clientHeight: height } = stage);
  if (!width || !height) return;
  density = wanted;
  unit = Math.min((width - 60) / reachX, (height - 50) / reachY) / 2;
  Object.assign(canvas, { width: Math.round(width * density), height: Math.round(height * density) });
  image = new ImageData(canvas.width, canvas.height);
  pixels = new Uint32Array(image.data.buffer);
  for (const label of labels) label.size = [label.node.offsetWidth, label.node.offsetHeight];
  draw();
}

function redraw() {
  if (!waiting) requestAnimationFrame(() => { waiting = false; draw(); });
  waiting = true;
}

// A disc with a soft edge, as offsets into the pixels and opacities out of 256.
function disc(radius) {
  const reach = Math.ceil(radius - 0.5), offsets = [], opacities = [];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(x, y));
      if (cover > 0.1) { offsets.push(y * canvas.width + x); opacities.push(cover * 215); }
    }
  }
  return { reach, offsets: Int32Array.from(offsets), opacities: Int32Array.from(opacities) };
}

const radiusFor = (dots) => Math.min(6, Math.max(0.55, (42 / dots ** 0.32) * (width / 900) ** 0.5 * view.zoom ** 0.45));

function paint(layer, { reach, offsets, opacities }) {
  const across = canvas.width, right = across - reach, bottom = canvas.height - reach, out = pixels;
  const scale = unit * view.zoom * density, left = screenX(0) * density, top = screenY(0) * density;
  for (let i = 0; i < count; i++) {
    if (lit[i] !== layer) continue;
    const x = (left + xs[i] * scale) | 0, y = (top - ys[i] * scale) | 0;
    if (x < reach || y < reach || x >= right || y >= bottom) continue;
    const centre = y * across + x, redBlue = colours[i] & 0xff00ff, green = colours[i] & 0xff00;
    for (let j = 0; j < offsets.length; j++) {
      const at = centre + offsets[j], own = opacities[j], rest = 256 - own, under = out[at];
      out[at] = 0xff000000
        | (((Math.imul(redBlue, own) + Math.imul(under & 0xff00ff, rest)) >>> 8) & 0xff00ff)
        | (((green * own + (under & 0xff00) * rest) >>> 8) & 0xff00);
    }
  }
}

function draw() {
  if (!pixels) return;
  pixels.fill(WHITE);
  const usual = disc(radiusFor(count) * density);
  paint(0, usual);
  paint(1, usual);
  paint(2, disc(radiusFor(Math.max(litCount, count / 10)) * density)); // a few hits must stand out
  canvas.getContext("2d").putImageData(image, 0, 0);
  placeLabels();
  for (const { i, node } of seeds) node.style.transform = `translate(${screenX(xs[i])}px, ${screenY(ys[i])}px)`;
  describe(pinned);
}

const labels = data.clusters.map((cluster, number) => {
  const node = stage.insertBefore(element("span", "label", cluster.label), ring);
  return { ...cluster, node, number: number + 1 };
});

const seeds = data.seeds.map((i) => ({ i, node: stage.insertBefore(element("i", "seed"), ring) }));

// Larger clusters go first. A label that finds no free place near its cluster waits for a closer zoom.
function placeLabels() {
  const taken = [];
  for (const { node, size: [w, h], x, y, number } of labels) {
    const inView = x !== null && screenX(x) > 0 && screenX(x) < width && screenY(y) > 0 && screenY(y) < height;
    const left = Math.max(2, Math.min(width - w - 2, screenX(x) - w / 2));
    const free = (top) => taken.every((box) => left > box[2] || left + w < box[0] || top > box[3] || top + h < box[1]);
    const top = [0, -0.5, 0.5, -1, 1].map((step) => screenY(y) + (step - 0.5) * h).find(free);
    const shown = inView && top !== undefined && litClusters.has(number);
    node.style.visibility = shown ? "visible" : "hidden";
    if (!shown) continue;
    taken.push([left, top, left + w, top + h]);
    node.style.transform = `translate(${Math.round(left)}px, ${Math.round(top)}px)`;
  }
}

function dotAt({ clientX, clientY }) {
  const box = canvas.getBoundingClientRect(), scale = unit * view.zoom;
  const x = view.x + (clientX - box.left - width / 2) / scale, y = view.y - (clientY - box.top - height / 2) / scale;
  let best = -1, least = (10 / scale) ** 2;
  for (let i = 0; i < count; i++) {
    const away = (xs[i] - x) ** 2 + (ys[i] - y) ** 2;
    if (away < least && lit[i]) { best = i; least = away; }
  }
  return best;
}

function describe(i) {
  card.hidden = ring.hidden = i < 0;
  if (i < 0) return;
  const x = screenX(xs[i]), y = screenY(ys[i]), name = element(data.url[i] ? "a" : "span", "", data.id[i]);
  if (data.url[i]) Object.assign(name, { href: data.url[i].replace("{}", () => data.id[i]), target: "_blank" });
  const facts = element("p", "muted", ["", data.kinds[data.kind[i]].name, data.year[i] ?? "no date"].join(" · "));
  facts.prepend(name);
  const lines = [
    ["", ownersOf(i).join("; ")],
    ["muted abstract", data.abstract?.[i]],
    ["muted abstract", data.members[i] && `Also as ${data.members[i].replaceAll("|", ", ")}`],
    ["of-cluster", data.clusters[data.cluster[i] - 1].name],
  ];
  const rest = lines.filter(([, text]) => text).map(([className, text]) => element("p", className, text));
  card.replaceChildren(element("strong", "", data.title[i] ?? "No title"), facts, ...rest);
  card.classList.toggle("pinned", i === pinned);
  const left = Math.max(4, x + 16 + card.offsetWidth > width ? x - 16 - card.offsetWidth : x + 16);
  card.style.transform = `translate(${left}px, ${Math.max(4, Math.min(y + 12, height - card.offsetHeight - 4))}px)`;
  ring.style.transform = `translate(${x}px, ${y}px)`;
}

function zoomBy(factor, x = width / 2, y = height / 2) {
  const zoom = Math.min(500, Math.max(1, view.zoom * factor)), step = (1 / view.zoom - 1 / zoom) / unit;
  view.zoom = zoom;
  moveTo(view.x + (x - width / 2) * step, view.y - (y - height / 2) * step);
}

function moveTo(x, y) {
  view.x = Math.max(-reachX, Math.min(reachX, x));
  view.y = Math.max(-reachY, Math.min(reachY, y));
  redraw();
}

const panBy = (x, y) => moveTo(view.x - x / unit / view.zoom, view.y + y / unit / view.zoom);

let drag = null;
canvas.onpointerdown = (event) => {
  drag = { x: event.clientX, y: event.clientY, moved: 0 };
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!drag) return pinned < 0 && describe(dotAt(event));
  const x = event.clientX - drag.x, y = event.clientY - drag.y;
  drag = { x: event.clientX, y: event.clientY, moved: drag.moved + Math.hypot(x, y) };
  panBy(x, y);
};
canvas.onpointerup = (event) => {
  if (drag?.moved < 4) describe((pinned = dotAt(event)));
  drag = null;
};
canvas.onpointercancel = () => { drag = null; };
canvas.onpointerleave = () => pinned < 0 && describe(-1);
canvas.addEventListener("wheel", (event) => {
  if (view.zoom === 1 && event.deltaY > 0) return; // there is no further out, so the page scrolls
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
}, { passive: false });
canvas.onkeydown = (event) => {
  const move = { ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40] }[event.key];
  if (move) { event.preventDefault(); panBy(...move); }
  if (event.key === "Escape") describe((pinned = -1));
};
document.getElementById("closer").onclick = () => zoomBy(1.6);
document.getElementById("further").onclick = () => zoomBy(1 / 1.6);
document.getElementById("whole").onclick = () => { view.zoom = 1; pinned = -1; moveTo(0, 0); };
let typing;
query.oninput = () => {
  clearTimeout(typing);
  if (count > SEARCHED_AS_TYPED) typing = setTimeout(search, 250);
  else search();
};
colourBy.onchange = recolour;
recolour();
new ResizeObserver(() => resize(matchMedia("print").matches ? PRINT_DENSITY : undefined)).observe(stage);
// Paper has another width and finer dots, and the observer does not run before the page is printed.
matchMedia("print").onchange = ({ matches: printing }) => resize(printing ? PRINT_DENSITY : undefined);
