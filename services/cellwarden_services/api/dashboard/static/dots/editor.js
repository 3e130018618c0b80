// The editor of dots: loads an image, saves its correction, and never drops unsaved work silently.
import { call } from "../api.js";
import { all, count, on, toast } from "../dom.js";
import { Draft } from "./draft.js";
import { listen } from "./gestures.js";
import { Stage } from "./stage.js";

const CONFLICT = 409;
const ZOOM_STEP = 1.5;
const KEYS = { n: "next", p: "previous", d: "dots", o: "outlines", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "fit" };
const KEYS_WITH_CONTROL = { z: "undo", y: "redo", s: "save" };
const part = (id) => document.getElementById(id);
const { dataset } = part("editor");
const isEditable = "editable" in dataset;
const chooser = part("image");
const stage = new Stage(part("stage"));
const addressOf = (name) => `${dataset.images}/${encodeURIComponent(name)}`;
/** The image as the API last gave it. */
let image;
let draft;
let isBusy = false;

const isDirty = () => draft?.differsFrom(image.dots) ?? false;
const position = () => [...chooser.options].findIndex(({ value }) => value === image.name);
const canEdit = () => isEditable && !isBusy && part("show-dots").checked;

function render() {
  if (!image) return;
  const { added, removed } = stage.draw(draft.dots, image.found_dots);
  const [dirty, isCorrected] = [isDirty(), image.corrected !== null];
  part("tally").textContent = count(draft.dots.length, "dot");
  part("changes").textContent = `The model found ${image.found}${added + removed ? `; ${added} added, ${removed} removed` : ""}.`;
  const [style, state] = dirty ? ["", "Not saved yet."] : isCorrected ? ["good", `Saved by ${image.revised_by}.`] : ["", ""];
  Object.assign(part("saved"), { className: `note ${style}`, textContent: state });
  chooser.selectedIndex = position();
  chooser.selectedOptions[0].text = `${image.name}${isCorrected ? " ✓" : ""}`;
  const hasNext = position() < chooser.length - 1;
  const possible = {
    undo: draft.has(-1),
    redo: draft.has(1),
    previous: position() > 0,
    next: hasNext,
    saveAndNext: hasNext,
    save: dirty || !isCorrected,
    reset: added + removed > 0,
  };
  for (const button of all("[data-do]")) {
    const action = button.dataset.do;
    button.disabled = possible[action] === false;
    if (action === "withdraw") button.hidden = !isCorrected;
    if (action === "save") button.textContent = dirty || isCorrected ? "Save" : "Save as right";
  }
}

function open(loaded) {
  [image, draft] = [loaded, new Draft(loaded.dots)];
  stage.show(image, `${addressOf(image.name)}/picture?result=${image.result_id}`);
  history.replaceState(null, "", `?${new URLSearchParams({ image: image.name })}`);
}

/** The value of the button that closed the dialog; empty for Escape. */
function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

/** Says whether these dots are now the stored ones. */
async function save(dots = draft.dots, revision = image.revision) {
  const address = addressOf(image.name);
  try {
    const saved = await call("PUT", address, { result_id: image.result_id, revision, dots });
    if (dots) image = saved;
    else open(saved);
    return true;
  } catch (error) {
    if (error.status !== CONFLICT) throw error;
  }
  const theirs = await call("GET", address);
  const did = theirs.corrected === null ? "withdrew its correction" : `saved ${count(theirs.corrected, "dot")}`;
  part("conflict").querySelector("p").textContent = `${theirs.revised_by} ${did}. You have ${count(draft.dots.length, "dot")}.`;
  const answer = await ask(part("conflict"));
  if (answer === "theirs") open(theirs);
  return answer === "mine" && save(dots, theirs.revision);
}

async function goTo(name) {
  if (name === undefined) return;
  if (isDirty()) {
    const answer = await ask(part("unsaved"));
    if (!answer || (answer === "save" && !(await save()))) return;
  }
  open(await call("GET", addressOf(name)));
}

/** One thing at a time, so that no dot is put on an image that is about to be replaced. */
async function alone(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    await work();
  } catch (error) {
    toast(error.message, true);
  }
  isBusy = false;
  render();
}

function edit(change) {
  if (!draft || !canEdit()) return;
  change(draft);
  render();
}

const step = (by) => goTo(chooser.options[position() + by]?.value);
const ACTIONS = {
  undo: () => edit(() => draft.go(-1)),
  redo: () => edit(() => draft.go(1)),
  reset: () => edit(() => draft.set(image.found_dots)),
  zoomIn: () => stage.zoom(ZOOM_STEP),
  zoomOut: () => stage.zoom(1 / ZOOM_STEP),
  fit: () => stage.fit(),
  dots: () => part("show-dots").click(),
  outlines: () => part("show-outlines").click(),
  previous: () => alone(() => step(-1)),
  next: () => alone(() => step(1)),
  save: () => isEditable && alone(save),
  saveAndNext: () => alone(async () => (await save()) && step(1)),
  withdraw: () => confirm("Withdraw this correction? No later training will use the image.") && alone(() => save(null)),
};

const gestures = listen(stage, () => (canEdit() ? draft : null), edit);
on("click", "[data-do]", (button) => image && ACTIONS[button.dataset.do]());
on("input", "#brightness", ({ value }) => stage.brighten(value));
on("change", "#image", ({ value }) => alone(() => goTo(value)));
addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());
document.addEventListener("keydown", (event) => {
  const hasControl = event.ctrlKey || event.metaKey;
  const action = (hasControl ? KEYS_WITH_CONTROL : KEYS)[event.key.toLowerCase()];
  const isElsewhere = all("dialog[open]").length || (event.target === chooser && !hasControl);
  if (!action || !image || event.altKey || isElsewhere || gestures.isPressed()) return;
  event.preventDefault();
  ACTIONS[action === "undo" && event.shiftKey ? "redo" : action]();
});

const names = [...chooser.options].map(({ value }) => value);
const wanted = new URLSearchParams(location.search).get("image");
alone(() => goTo(names.includes(wanted) ? wanted : names[0]));
