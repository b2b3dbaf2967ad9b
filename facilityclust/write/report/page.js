"use strict";

const byId = (id) => document.getElementById(id);
const PRINTED_WIDTH = 640;
const MARK_RADIUS = 7;
const KM_PER_DEGREE = 111.32;

async function drawCharts() {
  for (const [key, { data, layout }] of Object.entries(JSON.parse(byId("charts").textContent))) {
    const buttons = key === "map" ? [["zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]] : [["toImage"]];
    await Plotly.newPlot(`${key}-chart`, data, layout, {
      responsive: true,
      displaylogo: false,
      showTips: false,
      scrollZoom: key === "map",
      doubleClick: "reset",
      modeBarButtons: buttons,
      toImageButtonOptions: { filename: key, scale: 2 },
    });
  }
}

// plotly prefers the smallest point under the pointer, so dots would hide the facility that is drawn over them.
function preferMarks(map) {
  map.on("plotly_beforehover", (event) => {
    const box = event.target.getBoundingClientRect();
    const [west, east] = map.layout.xaxis.range;
    const [, north] = map.layout.yaxis.range;
    const pixel = (east - west) / box.width;
    const [x, y] = [west + (event.clientX - box.left) * pixel, north - (event.clientY - box.top) * pixel];
    let [found, nearest] = [null, MARK_RADIUS * pixel];
    map.data.forEach((trace, curveNumber) => {
      if (trace.meta !== "mark" || trace.visible === "legendonly") return;
      trace.x.forEach((markX, pointNumber) => {
        const distance = Math.hypot((markX ?? NaN) - x, trace.y[pointNumber] - y);
        if (distance <= nearest) [found, nearest] = [{ curveNumber, pointNumber }, distance];
      });
    });
    if (found) setTimeout(() => Plotly.Fx.hover(map, [found]));
    return !found;
  });
}

// True at the latitude of the middle of the map.
function showScale(map) {
  const bar = map.appendChild(Object.assign(document.createElement("div"), { className: "scale" }));
  const measure = () => {
    const [west, east] = map.layout.xaxis.range;
    const [south, north] = map.layout.yaxis.range;
    const pixelKm = (KM_PER_DEGREE * (east - west)) / map.clientWidth / Math.cosh(((south + north) * Math.PI) / 360);
    const { unit, km } = map.layout.meta;
    const pixel = pixelKm / km;
    const decade = 10 ** Math.floor(Math.log10(140 * pixel));
    const length = decade * [5, 2, 1].find((step) => step * decade <= 140 * pixel);
    bar.style.width = `${length / pixel}px`;
    const [figure, name] = unit === "km" && length < 1 ? [1000 * length, "m"] : [length, unit];
    bar.textContent = `${figure.toLocaleString("en")} ${name}`;
  };
  map.on("plotly_afterplot", measure);
  map.on("plotly_relayout", measure);
  measure();
}

// The map is Web Mercator in degrees, so the world is a square from -180 to 180 and tiles need no warping.
function tilesInView(map, address) {
  const [west, east] = map.layout.xaxis.range;
  const [south, north] = map.layout.yaxis.range;
  const zoom = Math.max(0, Math.min(19, Math.round(Math.log2((360 * map.clientWidth) / 256 / (east - west)))));
  const count = 2 ** zoom;
  const side = 360 / count;
  const tiles = [];
  const last = Math.min(east, west + 1080);
  for (let column = Math.floor((west + 180) / side); column * side - 180 < last; column++) {
    for (let row = Math.max(0, Math.floor((180 - north) / side)); row < count && 180 - row * side > south; row++) {
      tiles.push({
        source: address.replace("{z}", zoom).replace("{x}", ((column % count) + count) % count).replace("{y}", row),
        xref: "x", yref: "y", x: column * side - 180, y: 180 - row * side, sizex: side, sizey: side,
        sizing: "stretch", layer: "below", opacity: 0.7,
      });
    }
  }
  return tiles;
}

// An image with a name is an overlay, which goes on and off with its entries in the key. Any other is the terrain.
function switchOverlays(map) {
  map.on("plotly_restyle", () => {
    (map.layout.images ?? []).forEach((image, index) => {
      const entry = image.name && map.data.find((trace) => trace.meta === "key" && trace.legendgroup === image.name);
      const visible = entry?.visible !== "legendonly";
      if (visible !== (image.visible ?? true)) Plotly.relayout(map, { [`images[${index}].visible`]: visible });
    });
  });
}

function offerTiles(map, wanted, address) {
  const terrain = (map.layout.images ?? []).filter((image) => !image.name);
  const overlays = () => (map.layout.images ?? []).filter((image) => image.name);
  const ground = map.data.flatMap((trace, index) => (trace.meta === "ground" ? [index] : []));
  const below = () => (wanted.checked ? tilesInView(map, address.value) : terrain);
  const lay = () => Plotly.relayout(map, { images: [...below(), ...overlays()] });
  wanted.onchange = address.onchange = () => {
    byId("tile-credit").hidden = !(wanted.checked && address.value === address.defaultValue);
    if (ground.length) Plotly.restyle(map, { visible: !wanted.checked }, ground);
    lay();
  };
  map.on("plotly_relayout", (change) => wanted.checked && !("images" in change) && lay());
}

// Printing leaves no time to draw again, so a chart that is wider than the paper shrinks.
addEventListener("beforeprint", () => {
  for (const chart of document.querySelectorAll(".chart")) {
    chart.style.setProperty("--print-zoom", Math.min(1, PRINTED_WIDTH / chart.querySelector("svg").getAttribute("width")));
  }
});

drawCharts().then(() => {
  const map = byId("map-chart");
  if (map) {
    preferMarks(map);
    switchOverlays(map);
  }
  if (byId("tiles")) {
    showScale(map);
    offerTiles(map, byId("tiles"), byId("tile-address"));
  }
  document.body.dataset.drawn = "true";
});
