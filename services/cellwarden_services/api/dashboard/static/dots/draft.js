// The dots of one image as they are being edited, with every earlier state for undo.

const key = ([x, y]) => `${x},${y}`;
const rounded = (point) => point.map((value) => Math.round(100 * value) / 100);

export function without(dots, others) {
  const gone = new Set(others.map(key));
  return dots.filter((dot) => !gone.has(key(dot)));
}

export class Draft {
  #states;
  #at = 0;

  constructor(dots) {
    this.#states = [dots];
  }

  get dots() {
    return this.#states[this.#at];
  }

  /** Whether there is a state this many steps on: −1 to undo, 1 to redo. */
  has(steps) {
    return this.#at + steps in this.#states;
  }

  go(steps) {
    if (this.has(steps)) this.#at += steps;
  }

  set(dots) {
    this.#states.splice(++this.#at, Infinity, dots);
  }

  differsFrom(dots) {
    return this.dots.length !== dots.length || without(this.dots, dots).length > 0;
  }

  /** The index of the dot nearest to a point, or −1 if none is within reach. */
  nearest([x, y], reach) {
    let found = -1;
    for (const [index, dot] of this.dots.entries()) {
      const distance = Math.hypot(dot[0] - x, dot[1] - y);
      if (distance <= reach) [found, reach] = [index, distance];
    }
    return found;
  }

  add(point) {
    this.set([...this.dots, rounded(point)]);
  }

  remove(index) {
    this.set(this.dots.toSpliced(index, 1));
  }

  /** A whole drag is one step of undo, so only its first move makes a new state. */
  move(index, point, isFirst) {
    const dots = this.dots.with(index, rounded(point));
    if (!isFirst) this.go(-1);
    this.set(dots);
  }
}
