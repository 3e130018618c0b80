// Shows the pictures that lie nearest to a click on a figure, in the dashboard and in reports.
const SHOWN = 40;
const DRAG_PX = 5;

const make = (tag, className) => Object.assign(document.createElement(tag), { className });

/** `axes()` gives the plotting area's `box` on the screen, and the `x` and `y` at its edges. */
export function addGallery(figure, { sheet, columns, notes, points, start, title }, axes) {
  const [holder, heading, pictures] = [make("div", "gallery"), make("p", ""), make("div", "pictures-of")];
  heading.role = "status";
  holder.append(heading, pictures);
  figure.after(holder);
  const image = Object.assign(new Image(), { src: sheet });

  async function show(rows, words) {
    await image.decode();
    const side = image.naturalWidth / columns;
    heading.textContent = words;
    pictures.replaceChildren(...rows.map((row) => {
      const canvas = Object.assign(make("canvas", ""), { width: side, height: side, title: notes[row], role: "img" });
      canvas.getContext("2d").drawImage(image, -(row % columns) * side, -Math.floor(row / columns) * side);
      return canvas;
    }));
  }

  if (!points.length) return show([...notes.keys()].slice(0, SHOWN), title);
  const mark = make("i", "gallery-mark");
  let chosen;

  function choose(point) {
    chosen = point;
    const distances = points.map((own) => Math.hypot(...own.map((value, axis) => value - point[axis])));
    const rows = [...points.keys()].sort((a, b) => distances[a] - distances[b]).slice(0, SHOWN);
    show(rows, `The ${rows.length} images nearest to the ring. Click anywhere in the figure to move it.`);
    placeMark();
  }

  function placeMark() {
    if (!figure.isConnected) return;
    const [{ box, x, y }, frame] = [axes(), figure.getBoundingClientRect()];
    const [across, up] = [x, y].map(([low, high], axis) => (axis in chosen ? (chosen[axis] - low) / (high - low) : 0.5));
    mark.hidden = Math.min(across, up) < 0 || Math.max(across, up) > 1;
    mark.style.left = `${box.left - frame.left + across * box.width}px`;
    mark.style.top = `${box.bottom - frame.top - up * box.height}px`;
  }

  // Plotly covers the page while a button is down, so the figure itself sees no click.
  figure.addEventListener("pointerdown", (down) => {
    if (down.button) return;
    document.addEventListener("pointerup", (up) => {
      const { box, x, y } = axes();
      const shares = [(up.clientX - box.left) / box.width, (box.bottom - up.clientY) / box.height];
      const isDrag = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > DRAG_PX;
      if (isDrag || Math.min(...shares) < 0 || Math.max(...shares) > 1) return;
      choose([x, y].map(([low, high], axis) => low + shares[axis] * (high - low)));
    }, { once: true, capture: true });
  }, true);
  figure.classList.add("has-gallery");
  figure.append(mark);
  choose(start);
  new ResizeObserver(placeMark).observe(figure);
  figure.on?.("plotly_afterplot", placeMark);
}
