// What the mouse, a finger and the keys do on the stage.

const REACH_PX = 8;
const SLOP_PX = 4;
const STEPS_PX = { plain: 6, shifted: 40 };
const WHEEL_LINE_PX = 30;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** `edit(change)` calls `change` with the draft if that may be edited now, and then redraws. */
export function listen(stage, currentDraft, edit) {
  const { svg } = stage;
  const dotAt = (point) => currentDraft()?.nearest(point, REACH_PX / stage.scale) ?? -1;
  let press = null;

  function toggle(point) {
    const index = dotAt(point);
    if (index >= 0) edit((draft) => draft.remove(index));
    else if (String(stage.inside(point)) === String(point)) edit((draft) => draft.add(point));
  }

  svg.addEventListener("pointerdown", (event) => {
    if (event.button > 1 || !event.isPrimary) return;
    svg.setPointerCapture(event.pointerId);
    stage.aim(null);
    const isMain = event.button === 0;
    press = { last: event, isMain, index: isMain ? dotAt(stage.pointOf(event)) : -1, isDrag: false };
  });
  svg.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    if (!press) return svg.classList.toggle("on-dot", dotAt(stage.pointOf(event)) >= 0);
    const { last, index, isDrag } = press;
    const shift = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (!isDrag && Math.hypot(...shift) < SLOP_PX) return;
    if (index < 0) stage.pan(shift);
    else edit((draft) => draft.move(index, stage.inside(stage.pointOf(event)), !isDrag));
    Object.assign(press, { last: event, isDrag: true });
  });
  svg.addEventListener("pointerup", (event) => {
    if (event.isPrimary && press?.isMain && !press.isDrag) toggle(stage.pointOf(press.last));
  });
  svg.addEventListener("lostpointercapture", () => (press = null));
  svg.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      stage.zoom(Math.exp((-event.deltaY * (event.deltaMode ? WHEEL_LINE_PX : 1)) / 400), stage.pointOf(event));
    },
    { passive: false },
  );
  svg.addEventListener("keydown", (event) => {
    const step = STEPS_PX[event.shiftKey ? "shifted" : "plain"];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in ARROWS) stage.aim(ARROWS[event.key].map((way) => way * step));
    else if (![" ", "Enter"].includes(event.key)) return;
    else if (!stage.crosshair) stage.aim([0, 0]);
    else if (!event.repeat) toggle(stage.crosshair);
    event.preventDefault();
  });
  return { isPressed: () => press !== null };
}
