// One condition against another, with the Chart.js that unfold ships. The last axis is the date.
(() => {
  const { axes, points } = JSON.parse(document.getElementById("plot-data").textContent);
  const [xChoice, yChoice] = ["plot-x", "plot-y"].map((id) => document.getElementById(id));
  const asDay = (time) => new Date(time).toLocaleDateString("sv");
  const valueOn = (index, value) => (index === axes.length - 1 ? asDay(value) : Number(value.toPrecision(6)));
  let chart;

  function axis(index) {
    const color = "#8b93a1";
    const ticks = index === axes.length - 1 ? { color, callback: asDay, maxTicksLimit: 8 } : { color };
    return { title: { display: true, text: axes[index], color }, ticks, grid: { color: `${color}33` } };
  }

  function draw() {
    const [x, y] = [xChoice.selectedIndex, yChoice.selectedIndex];
    const data = points.map((point) => ({ ...point, x: point.values[x], y: point.values[y] })).filter((point) => point.x !== null && point.y !== null);
    const label = ({ raw }) => `${raw.title.slice(0, 60)}: ${valueOn(x, raw.x)}, ${valueOn(y, raw.y)}`;
    chart?.destroy();
    chart = new Chart("plot", {
      type: "scatter",
      data: { datasets: [{ data, clip: false, backgroundColor: "#a855f7aa", pointRadius: 5, pointHoverRadius: 7 }] },
      options: {
        animation: false,
        maintainAspectRatio: false,
        scales: { x: axis(x), y: axis(y) },
        plugins: { legend: { display: false }, tooltip: { callbacks: { label } } },
        onClick: (event, [hit]) => hit && location.assign(data[hit.index].url),
      },
    });
  }

  // The first column that shares rows with the fullest one, or else the date.
  xChoice.selectedIndex = Math.max(1, axes.findIndex((_, x) => x && points.some(({ values }) => values[0] !== null && values[x] !== null)));
  for (const choice of [xChoice, yChoice]) choice.addEventListener("change", draw);
  draw();
})();
