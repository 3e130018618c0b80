// Draws an image with its dots, and zooms and pans it. Points are in the image's own pixels.
import { without } from "./draft.js";

const LARGEST_SCALE = 24;
const CROSS_PX = 4;
const CROSSHAIR_PX = 12;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const spots = (dots) => dots.map(([x, y]) => `M${x} ${y}h0`).join("");

export class Stage {
  /** Screen pixels to one of the image. */
  scale = 1;
  #zoom = 1;
  #centre = [0, 0];
  #size = [1, 1];
  #removed = [];
  #crosshair = null;

  constructor(svg) {
    this.svg = svg;
    new ResizeObserver(() => this.#place()).observe(svg);
  }

  show(image, address) {
    this.#size = [image.width_px, image.height_px];
    const picture = this.svg.querySelector("image");
    for (const [name, value] of Object.entries({ href: address, width: image.width_px, height: image.height_px })) {
      picture.setAttribute(name, value);
    }
    this.#path("outlines", image.outlines.map((outline) => `M${outline.join("L")}Z`).join(""));
    this.#crosshair = null;
    this.fit();
  }

  draw(dots, found) {
    const added = without(dots, found);
    this.#removed = without(found, dots);
    this.#path("halo", spots(dots));
    this.#path("kept", spots(without(dots, added)));
    this.#path("added", spots(added));
    this.#place();
    return { added: added.length, removed: this.#removed.length };
  }

  brighten(factor) {
    this.svg.querySelector("image").style.filter = `brightness(${factor})`;
  }

  fit() {
    [this.#zoom, this.#centre] = [1, this.#size.map((side) => (side - 1) / 2)];
    this.#place();
  }

  /** The point `around` stays where it is on the screen. */
  zoom(factor, around = this.#crosshair ?? this.#centre) {
    const before = this.#zoom;
    this.#zoom = clamp(before * factor, 1, Math.max(1, (before * LARGEST_SCALE) / this.scale));
    this.#centre = this.#centre.map((middle, axis) => around[axis] + ((middle - around[axis]) * before) / this.#zoom);
    this.#place();
  }

  /** By screen pixels. */
  pan(shift) {
    this.#centre = this.#centre.map((middle, axis) => middle - shift[axis] / this.scale);
    this.#place();
  }

  get crosshair() {
    return this.#crosshair;
  }

  /** Moves the crosshair by screen pixels, and the view with it at an edge. Null hides it. */
  aim(shift) {
    const from = this.#crosshair ?? this.#centre;
    this.#crosshair = shift && this.inside(from.map((value, axis) => value + shift[axis] / this.scale));
    if (shift) {
      const reach = this.#view().map((side) => 0.45 * side);
      this.#centre = this.#centre.map((middle, axis) => clamp(middle, ...[-1, 1].map((way) => this.#crosshair[axis] + way * reach[axis])));
    }
    this.#place();
  }

  pointOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }

  /** The nearest point of the image. */
  inside(point) {
    return point.map((value, axis) => clamp(value, -0.5, this.#size[axis] - 0.5));
  }

  #view() {
    return [this.svg.clientWidth / this.scale, this.svg.clientHeight / this.scale];
  }

  #place() {
    this.scale = this.#zoom * Math.min(this.svg.clientWidth / this.#size[0], this.svg.clientHeight / this.#size[1]) || 1;
    const view = this.#view();
    this.#centre = this.#centre.map((middle, axis) => {
      const half = Math.min(view[axis], this.#size[axis]) / 2;
      return clamp(middle, half - 0.5, this.#size[axis] - half - 0.5);
    });
    this.svg.setAttribute("viewBox", [...this.#centre.map((middle, axis) => middle - view[axis] / 2), ...view].join(" "));
    const [arm, long] = [CROSS_PX / this.scale, CROSSHAIR_PX / this.scale];
    this.#path("removed", this.#removed.map(([x, y]) => `M${x - arm} ${y - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`).join(""));
    const [x, y] = this.#crosshair ?? [];
    this.#path("crosshair", this.#crosshair ? `M${x - long} ${y}h${2 * long}M${x} ${y - long}v${2 * long}` : "");
  }

  #path(name, description) {
    this.svg.querySelector(`.${name}`).setAttribute("d", description);
  }
}
