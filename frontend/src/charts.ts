/** Draws the figures that the server builds. Plotly is large, so only a page with one loads it. */

type Plotly = typeof import("plotly.js-cartesian-dist-min").default;

const CONFIG = { responsive: true, displayModeBar: false, showSendToCloud: false };
const figures = new Map<Element, { data: unknown[]; layout: Record<string, object> }>();
let plotly: Plotly | undefined;

async function draw(chart: Element): Promise<void> {
  plotly ??= (await import("plotly.js-cartesian-dist-min")).default;
  const figure = figures.get(chart);
  if (!figure) return;
  const { color, fontFamily } = getComputedStyle(chart);
  const grid = { gridcolor: "rgba(128, 128, 128, 0.22)" };
  const layout = {
    ...figure.layout,
    font: { color, family: fontFamily, size: 13 },
    paper_bgcolor: "rgba(0, 0, 0, 0)",
    plot_bgcolor: "rgba(0, 0, 0, 0)",
    xaxis: { ...figure.layout.xaxis, ...grid },
    yaxis: { ...figure.layout.yaxis, ...grid },
  };
  const isNew = !chart.classList.contains("js-plotly-plot");
  const plot = await plotly.react(chart, figure.data, layout, CONFIG);
  const announce = () => chart.dispatchEvent(new Event("drawn"));
  if (isNew) plot.on("plotly_afterplot", announce); // It draws again when the window is resized.
  announce();
}

/** Draws the charts that have arrived under an element, and frees those that an update took away. */
export function drawCharts(root: Element): void {
  for (const chart of figures.keys()) {
    // An update may reuse a chart's element, for a new figure or for something else.
    if (chart.isConnected && chart.matches(".chart:not(:has(> script))")) continue;
    figures.delete(chart);
    plotly?.purge(chart);
  }
  for (const source of root.querySelectorAll(".chart > script")) {
    const chart = source.parentElement as Element;
    figures.set(chart, JSON.parse(source.textContent));
    source.remove();
    void draw(chart);
  }
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const chart of figures.keys()) void draw(chart);
});
