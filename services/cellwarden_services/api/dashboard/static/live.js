// Keeps a page current: fetches it again, and swaps each data-live part that has changed.
// A part with data-live="on-request" changes only after the user does something.
// One with a data-key changes only when that does, and may hold other parts.
import { tick, ticked } from "./controls.js";
import { all } from "./dom.js";
import { drawPlots, erasePlots } from "./plots.js";

const BUSY_MS = 700;
const IDLE_MS = 4000;
const PATIENCE_MS = 15000;
const FULL = { dateStyle: "medium", timeStyle: "short" };
const THIS_YEAR = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
const [fullClock, shortClock] = [FULL, THIS_YEAR].map((style) => new Intl.DateTimeFormat(undefined, style));
const served = new Map();
let timer;
let latest = 0;

export function start() {
  for (const part of all("[data-live]")) served.set(part.id, content(part));
  enliven(document);
  document.addEventListener("visibilitychange", schedule);
  schedule();
}

export async function refresh() {
  const turn = ++latest;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const html = await response.text();
    if (turn !== latest) return;
    // The session has ended, or the thing shown is gone; an open dialog may hold work.
    const isOver = response.redirected || [403, 404].includes(response.status);
    if (isOver && !all("dialog[open]").length) return location.reload();
    document.getElementById("offline").hidden = response.status < 500;
    for (const part of all("[data-live]", new DOMParser().parseFromString(html, "text/html"))) swap(part);
  } catch {
    document.getElementById("offline").hidden = false;
  }
  schedule();
}

function schedule() {
  clearTimeout(timer);
  if (document.hidden || !all('[data-live=""]').length) return;
  timer = setTimeout(refresh, all("[data-busy]").length ? BUSY_MS : IDLE_MS);
}

function swap(part) {
  const old = document.getElementById(part.id);
  if (!old || old === part || served.get(part.id) === content(part) || old.querySelector("select:focus")) return;
  for (const own of [part, ...all("[data-live]", part)]) served.set(own.id, content(own));
  const [chosen, focused] = [ticked(), old.contains(document.activeElement) && identity(document.activeElement)];
  erasePlots(old);
  old.replaceWith(part);
  if (focused) all("a, button, input, select", part).find((control) => identity(control) === focused)?.focus();
  tick(chosen);
  enliven(part);
}

const content = (part) => part.dataset.key ?? part.outerHTML;
const identity = (control) => [control.tagName, control.href, control.value, control.textContent, control.form?.dataset.call, control.form?.elements.revision?.value].join();

function enliven(root) {
  for (const time of all("time", root)) {
    const moment = new Date(time.dateTime);
    const isBrief = moment.getFullYear() === new Date().getFullYear() && !time.closest(".paper");
    time.textContent = (isBrief ? shortClock : fullClock).format(moment);
  }
  for (const holder of all("[data-plots]", root)) drawPlots(holder);
}
