// Uploading measurements, sample sheets and screens' designs.
import { call, retryKey, sentence } from "./api.js";
import { all, count, element, on, toast } from "./dom.js";
import { chosenFiles, droppedFiles } from "./dropped.js";
import { onSubmit, values } from "./forms.js";
import { refresh } from "./live.js";

const AT_ONCE = 3;
const LISTED = 50;
const IMAGE = /\.(tiff?|png|jpe?g)$/i;
const dialog = document.getElementById("upload");
const part = (selector) => dialog.querySelector(selector);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
let chosen = [];
let key;
let isAssayChosen = false;
let lastAssay;
let running = null;

function choose(files) {
  if (running) return;
  // One key for one choice of files: sending them again after a failure makes no second sample.
  [chosen, key] = [files, retryKey()];
  const bytes = sum(files.map(({ file }) => file.size));
  const what = files.length === 1 ? files[0].name : count(files.length, "file");
  part("[data-chosen]").textContent = files.length ? `${what}, ${size(bytes)}` : "Drop files or a folder here";
  part("[data-report]").replaceChildren();
  part("[data-error]").hidden = true;
  if (files.length && !isAssayChosen) suggestAssay(files);
}

/** Failing a telltale file, images go to an assay that reads them untrained, and anything else to one that reads none. */
function suggestAssay(files) {
  const bytes = (some) => sum(some.map(({ file }) => file.size));
  const areImages = bytes(files.filter(({ name }) => IMAGE.test(name))) > bytes(files) / 2;
  const select = part("[name=assay]");
  const names = new Set(files.map(({ file }) => file.name));
  const fitting =
    [...select.options].find(({ dataset }) => names.has(dataset.telltale)) ??
    [...(lastAssay ? [lastAssay] : []), ...all("[data-shipped]", select), ...select.options].find(({ dataset }) => "images" in dataset === areImages);
  if (fitting) select.value = fitting.value;
  showOptions(select);
}

function showOptions({ value }) {
  for (const options of all("[data-for-assay]")) options.disabled = options.dataset.forAssay !== value;
}

function checkLimits({ mostFiles, mostBytes, mostInAll }) {
  const large = chosen.find(({ file }) => file.size > mostBytes);
  if (!chosen.length) throw new Error("Choose some files first.");
  if (chosen.length > mostFiles) throw new Error(`Upload at most ${count(+mostFiles, "file")} at a time.`);
  if (large) throw new Error(`${large.name} is past the limit of ${size(mostBytes)} for a file.`);
  if (sum(chosen.map(({ file }) => file.size)) > mostInAll) throw new Error(`Upload at most ${size(mostInAll)} at a time.`);
}

async function store(api, signal) {
  const total = sum(chosen.map(({ file }) => file.size));
  const waiting = chosen.values();
  let sent = 0;
  const lane = async () => {
    for (const item of waiting) {
      let before = 0;
      const onProgress = (bytes) => {
        [sent, before] = [sent + bytes - before, bytes];
        part("progress").value = sent / (total || 1);
        part("[data-progress] small").textContent = `${size(sent)} of ${size(total)}`;
      };
      item.stored ??= await call("POST", `${api}/files`, item.file, { onProgress, signal });
      onProgress(item.file.size);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
}

function report(form, ...sections) {
  const nodes = sections.flatMap(([style, headline, lines = []]) => {
    const rest = lines.length > LISTED ? [`and ${lines.length - LISTED} more`] : [];
    const items = [...lines.slice(0, LISTED), ...rest].map((line) => element("li", "", line));
    return [element("p", `note ${style}`, headline), element("ul", "list", ...items)];
  });
  form.querySelector("[data-report]").replaceChildren(...nodes);
  form.querySelector("footer").scrollIntoView({ block: "nearest" });
}

onSubmit("[data-upload]", async (form) => {
  checkLimits(form.dataset);
  const api = form.dataset.upload;
  const { signal } = (running = new AbortController());
  part("[data-progress]").hidden = false;
  let answer;
  try {
    await store(api, signal);
    part("[data-progress] small").textContent = "Finding the measurements…";
    const files = chosen.map(({ name, stored }) => ({ name, ...stored }));
    answer = await call("POST", `${api}/uploads`, { ...values(form), files }, { key });
  } finally {
    running.abort();
    running = null;
    part("[data-progress]").hidden = true;
  }
  const { accepted, refused, repeated, ignored } = answer;
  const done = `${count(accepted.length, "measurement")} accepted.`;
  choose([]);
  // A label or a time unit left in the form would silently go onto the next upload.
  const { assay, instrument } = form.elements;
  const kept = [assay.value, instrument.value];
  form.reset();
  [assay.value, instrument.value] = kept;
  [isAssayChosen, lastAssay] = [false, assay.selectedOptions[0]];
  part("details").open = false;
  if (refused.length || repeated.length || ignored.length) {
    const sections = [
      ["bad", `${refused.length} refused:`, refused.map(({ source, cause }) => `${source}: ${cause}`)],
      ["", `${repeated.length} already in this project, and left unchanged:`, repeated],
      ["", `${count(ignored.length, "file")} passed over as no measurement:`, ignored],
    ];
    if (!dialog.open) dialog.showModal();
    report(form, [accepted.length ? "good" : "", done], ...sections.filter(([, , lines]) => lines.length));
  } else {
    dialog.close();
    toast(done);
  }
  await refresh();
});

onSubmit("[data-sheet]", async (form) => {
  const [file] = form.querySelector("input").files;
  report(form);
  const answer = await call("POST", form.dataset.sheet, file);
  form.reset();
  if (!answer.applied) {
    const lines = answer.problems.map(({ line, name, cause }) => `Line ${line}, ${name}: ${sentence(cause)}`);
    return report(form, ["bad", "Nothing was changed, because of these rows:", lines]);
  }
  const done = `${count(answer.matched, "sample")} matched, and ${answer.changed} changed.`;
  if (answer.ignored_columns.length) {
    report(form, ["good", done], ["", "These columns were not used:", answer.ignored_columns]);
  } else {
    form.closest("dialog").close();
    toast(done);
  }
  await refresh();
});

onSubmit("[data-design-sheet]", async (form) => {
  const [file] = form.querySelector("input").files;
  const { id } = await call("POST", `${form.dataset.designSheet}?${new URLSearchParams({ file: file.name })}`, file);
  location.assign(form.dataset.go + id);
});

if (dialog) {
  on("change", "#upload [type=file]", (input) => {
    choose(chosenFiles(input));
    input.value = "";
  });
  on("change", "#upload [name=assay]", (select) => {
    isAssayChosen = true;
    showOptions(select);
  });
  dialog.addEventListener("close", () => running?.abort());
  addEventListener("beforeunload", (event) => running && event.preventDefault());

  const isForUs = (event) => event.dataTransfer.types.includes("Files") && !all("#sheet[open]").length;
  // Opening the dialog changes what is under the pointer, and a drop may follow at once.
  addEventListener("dragenter", (event) => isForUs(event) && event.preventDefault());
  addEventListener("dragover", (event) => {
    if (!isForUs(event)) return;
    event.preventDefault();
    if (!dialog.open) dialog.showModal();
    dialog.classList.add("dragging");
  });
  addEventListener("dragleave", () => dialog.classList.remove("dragging"));
  addEventListener("drop", async (event) => {
    if (!isForUs(event)) return;
    event.preventDefault();
    dialog.classList.remove("dragging");
    if (!dialog.open) dialog.showModal();
    try {
      choose(await droppedFiles(event.dataTransfer));
      part(".primary").focus();
    } catch (error) {
      choose([]);
      report(part("form"), ["bad", `The files could not be read. ${error.message}`]);
    }
  });
}
