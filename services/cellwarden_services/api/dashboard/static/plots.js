// Draws the plots that an assay declares. Plotly is large, so only a page with plots loads it.
import { call } from "./api.js";
import { all, element } from "./dom.js";
import { addGallery } from "./shared/gallery.js";

const AXIS = { gridcolor: "#e9eef2", linecolor: "#b9c4cd", zeroline: false, automargin: true };
const TEMPLATE = {
  layout: {
    font: { family: "Inter, system-ui, sans-serif", size: 12, color: "#3b4955" },
    margin: { l: 10, r: 10, t: 28, b: 10 },
    hovermode: "closest",
    legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom" },
    xaxis: { ...AXIS, title: { standoff: 8 } },
    yaxis: { ...AXIS, title: { standoff: 10 } },
  },
};
const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
  toImageButtonOptions: { scale: 3 },
};
let library;

function loadPlotly() {
  return (library ??= new Promise((onload, reject) => {
    const onerror = () => reject(new Error("The plots could not be loaded. Reload the page."));
    document.head.append(Object.assign(element("script"), { src: "/static/plotly.min.js", onload, onerror }));
  }));
}

export async function drawPlots(holder) {
  try {
    const [plots] = await Promise.all([call("GET", holder.dataset.plots), loadPlotly()]);
    if (!holder.isConnected) return;
    if (!plots.length) holder.append(element("p", "note", "There is nothing to draw."));
    // All cards go in before any is drawn, so that each plot knows its width.
    const canvases = plots.map(({ title, caption }) => {
      const canvas = Object.assign(element("div", "plot"), { role: "group", ariaLabel: title });
      holder.append(element("section", "card", element("h2", "", title), canvas, element("small", "", caption)));
      return canvas;
    });
    for (const [index, { data, layout, gallery }] of plots.entries()) {
      await Plotly.newPlot(canvases[index], data, { ...layout, template: TEMPLATE }, CONFIG);
      canvases[index].on("plotly_click", ({ points: [{ customdata }] }) => customdata && follow(holder, customdata));
      if (gallery) addGallery(canvases[index], gallery, () => axesOf(canvases[index]));
    }
  } catch (error) {
    holder.append(element("p", "note bad", error.message));
  }
}

const axesOf = (canvas) => ({
  box: canvas.querySelector(".nsewdrag").getBoundingClientRect(),
  x: canvas.layout.xaxis.range,
  y: canvas.layout.yaxis.range,
});

const follow = ({ dataset: { link } }, target) => location.assign(link ? link + encodeURIComponent(target) : target);

export function erasePlots(root) {
  for (const canvas of all(".plot", root)) Plotly.purge(canvas);
}
