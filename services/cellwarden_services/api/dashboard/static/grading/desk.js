// Shows one tile after another. A key never waits for the network: pictures are fetched well
// ahead, and grades leave through the outbox.
import { call } from "../api.js";
import { all, count, on, toast } from "../dom.js";
import { keyOf, Outbox } from "./outbox.js";

const [FIRST, BATCH, AHEAD, MOST_HELD] = [6, 16, 40, 100];
const MOST_UNDONE = 200;
const DOUBLE_CLICK_MS = 250;
const AGAIN_MS = 2000;
const PATIENCE_MS = 60000;
/** The share of the view's side that the tile fills, as in the style sheet. */
const FRAMED = 0.5;

const part = (id) => document.getElementById(id);
const { api, assay, sample, grader, skipped, ...start } = part("desk").dataset;
const choices = all("[data-grade]");
const ahead = [];
const behind = [];
const outbox = new Outbox(api, grader, (refusal) => {
  if (refusal) toast(`A grade was not stored. ${refusal}`, true);
  drawSaving();
  fetchAhead();
});
let graded = Number(start.graded);
let clickedAt = -Infinity;
let [isFetching, isAtEnd, trouble] = [false, false, ""];

async function fetchAhead() {
  const held = [...new Set([...ahead.map(keyOf), ...outbox.waiting.keys()])];
  if (isFetching || isAtEnd || ahead.length >= AHEAD || held.length > MOST_HELD) return;
  isFetching = true;
  const limit = ahead.length ? BATCH : FIRST;
  const query = new URLSearchParams([["limit", limit], ...(sample ? [["sample", sample]] : []), ...held.map((key) => ["held", key])]);
  try {
    const tiles = await call("GET", `${api}/grading/${assay}/tiles?${query}`, null, { once: true, signal: AbortSignal.timeout(PATIENCE_MS) });
    await Promise.all(tiles.map(preload));
    const known = new Set([...ahead, ...behind.map(({ tile }) => tile)].map(keyOf));
    const fresh = tiles.filter((tile) => !known.has(keyOf(tile)));
    ahead.push(...fresh);
    [isAtEnd, trouble] = [tiles.length < limit || !fresh.length, ""];
  } catch (error) {
    trouble = error.status ? error.message : "No more tiles can be fetched just now.";
    drawSaving();
    await new Promise((resolve) => setTimeout(resolve, AGAIN_MS));
  }
  isFetching = false;
  draw();
  fetchAhead();
}

async function preload(tile) {
  const [left, top, width, height] = tile.box;
  const percent = (share) => `${100 * share}%`;
  const edge = (1 - FRAMED) / 2;
  tile.image = Object.assign(new Image(), { src: tile.picture, alt: "The tile to grade, with its surroundings", draggable: false });
  tile.image.dataset.tile = keyOf(tile);
  Object.assign(tile.image.style, {
    left: percent(edge - (FRAMED * left) / width),
    top: percent(edge - (FRAMED * top) / height),
    width: percent(FRAMED / width),
    height: percent(FRAMED / height),
  });
  await tile.image.decode();
}

function grade(button) {
  // Kept for later, the key would grade a tile that nobody has seen.
  if (!ahead.length) return isAtEnd || toast("No tile was showing, so that key gave no grade.", true);
  const [tile, given] = [ahead.shift(), button.dataset.grade];
  outbox.put(tile, given);
  if (behind.push({ tile, given }) > MOST_UNDONE) behind.shift();
  graded += given !== skipped;
  button.animate({ backgroundColor: ["#9fd0f0", "#fff"] }, 300);
  draw();
  fetchAhead();
}

function undo() {
  if (!behind.length) return;
  const { tile, given } = behind.pop();
  outbox.put(tile, null);
  ahead.unshift(tile);
  graded -= given !== skipped;
  draw();
}

function draw() {
  const isOver = isAtEnd && !ahead.length;
  if (part("view").querySelector("img") !== ahead[0]?.image) part("view").replaceChildren(part("frame"), ...ahead.slice(0, 1).map((tile) => tile.image));
  [part("frame").hidden, part("view").hidden, part("end").hidden] = [!ahead.length, isOver, !isOver];
  for (const button of choices) button.disabled = !ahead.length;
  part("undo").disabled = !behind.length;
  part("last").textContent = behind.length ? `The last was ${behind.at(-1).given}.` : "Nothing yet.";
  part("tally").textContent = `${count(graded, "tile")} graded`;
  drawSaving();
}

function drawSaving() {
  const { size } = outbox.waiting;
  part("saving").textContent = size ? `Saving ${size}…` : `All saved, as ${grader}.`;
  part("trouble").textContent = outbox.trouble ? `${outbox.trouble} Your grades are kept in this browser until they can be sent.` : trouble;
  part("trouble").hidden = !part("trouble").textContent;
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isChord = event.ctrlKey || event.metaKey || event.altKey;
  // A key that is held down would grade tiles faster than they can be seen.
  if (event.repeat || (isChord && key !== "z")) return;
  // By its place, since a French keyboard has its digits under Shift.
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  const button = choices.find((choice) => [digit, key].includes(choice.querySelector("kbd").textContent.toLowerCase()));
  if (button) grade(button);
  else if (["z", "backspace"].includes(key)) undo();
  else return;
  event.preventDefault();
});
on("click", "[data-grade]", (button, { timeStamp }) => {
  // The second half of a double click would grade the next tile.
  if (timeStamp - clickedAt > DOUBLE_CLICK_MS) grade(button);
  clickedAt = timeStamp;
});
on("click", "#undo", undo);
addEventListener("beforeunload", (event) => outbox.waiting.size && event.preventDefault());

draw();
fetchAhead();
