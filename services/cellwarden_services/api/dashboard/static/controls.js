// Dialogs, menus, and ticking rows.
import { all, on } from "./dom.js";

const boxes = () => all("tbody .tick input");

export const ticked = () => boxes().filter((box) => box.checked).map((box) => box.value);

export function tick(values) {
  for (const box of boxes()) box.checked = values.includes(box.value);
  const [bar, every, number] = [all("[data-selection]")[0], all("[data-all]")[0], ticked().length];
  if (bar) {
    bar.hidden = !number;
    bar.querySelector("b").textContent = `${number} selected`;
  }
  if (every) {
    every.checked = number === boxes().length;
    every.indeterminate = number > 0 && !every.checked;
  }
}

let lastTicked;
on("click", "tbody .tick input", (box, event) => {
  const [from, to] = [lastTicked, box.value].map((value) => boxes().findIndex((b) => b.value === value));
  if (event.shiftKey && from >= 0) {
    for (const other of boxes().slice(Math.min(from, to), Math.max(from, to))) other.checked = box.checked;
  }
  lastTicked = box.value;
  tick(ticked());
});
on("keydown", ".tick input", (_, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  all("[data-selection] button")[0]?.focus();
});
on("change", "[data-all]", (every) => tick(every.checked ? boxes().map((box) => box.value) : []));
addEventListener("pageshow", () => tick(ticked()));

on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-print]", () => print());
document.getElementById(location.hash.slice(1))?.showModal?.();
if (all("dialog[open]").length) history.replaceState(null, "", location.pathname + location.search);

function closeMenus(except) {
  for (const menu of all(".menu[open]")) if (menu !== except) menu.open = false;
}
document.addEventListener("click", (event) => closeMenus(event.target.closest("summary")?.parentElement));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus());
