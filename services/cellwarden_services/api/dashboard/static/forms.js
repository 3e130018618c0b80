// A form with data-call="METHOD URL" is sent to the API as JSON.
//
// On the form:  data-ids adds the ticked rows; data-confirm asks first; data-go goes to an address;
//               data-done is the message; data-reveal names a secret in the answer; data-keep keeps
//               what was typed; data-command marks one for a machine. A data-choice fills {choice}.
// On a field:   dots in its name nest it; data-json parses it; data-list gathers it into a list;
//               data-optional leaves it out if blank, and data-if-changed if untouched;
//               data-numbers reads a list of them. Of the named buttons, the pressed one counts.
import { call, sentence } from "./api.js";
import { tick, ticked } from "./controls.js";
import { all, count, on, toast } from "./dom.js";
import { refresh } from "./live.js";
import { numbers } from "./rows.js";

function parse(field) {
  const { dataset, value } = field;
  if (field.type === "number") return field.valueAsNumber;
  return "json" in dataset ? JSON.parse(value) : "numbers" in dataset ? numbers(value) : value;
}

export function values(form, pressed) {
  const body = {};
  for (const field of all("[name]:enabled", form)) {
    const { dataset, value } = field;
    if (field.type === "checkbox" && !field.checked) continue;
    if (field.type === "submit" && field !== pressed) continue;
    if ("optional" in dataset && !value.trim()) continue;
    if ("ifChanged" in dataset && value === field.defaultValue) continue;
    const path = field.name.split(".");
    const name = path.pop();
    const parent = path.reduce((object, key, depth) => (object[key] ??= /^\d+$/.test(path[depth + 1]) ? [] : {}), body);
    const parsed = parse(field);
    parent[name] = "list" in dataset ? [...(parent[name] ?? []), parsed] : parsed;
  }
  return body;
}

/** Runs `work` for a form, once at a time, and shows why if it fails. */
export function onSubmit(selector, work) {
  on("submit", selector, async (form, event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const fault = form.querySelector("[data-error]");
    if (fault) fault.hidden = true;
    form.ariaBusy = "true";
    try {
      await work(form, event.submitter);
    } catch (error) {
      if (error.name === "AbortError") return;
      if (fault) Object.assign(fault, { hidden: false, textContent: error.message }).scrollIntoView({ block: "nearest" });
      else toast(error.message, true);
    } finally {
      form.ariaBusy = null;
    }
  });
}

onSubmit("[data-call]", async (form, pressed) => {
  const { dataset } = form;
  const unticked = form.querySelector("[data-needs-one]:not(:has(:checked))");
  if (unticked) throw new Error(unticked.dataset.needsOne);
  if (dataset.confirm && !confirm(dataset.confirm)) return;
  const body = { ...values(form, pressed), ...("ids" in dataset && { ids: ticked() }) };
  const [method, url] = dataset.call.replace("{choice}", form.querySelector("[data-choice]")?.value).split(" ");
  if (method === "PATCH") body.changes ??= {};
  if (dataset.command) return command(url, body, dataset.command === "moves");
  const answer = await call(method, url, Object.keys(body).length ? body : null);
  if (dataset.go) return location.assign(dataset.go.replace("{id}", answer?.id));

  if ("keep" in dataset) for (const field of all("input", form)) field.defaultValue = field.value;
  else form.reset();
  form.closest("dialog")?.close();
  if ("ids" in dataset) tick([]);
  if (dataset.reveal) reveal(dataset.done, answer[dataset.reveal]);
  else if (dataset.done) toast(dataset.done.replace("{count}", count(answer?.ids?.length ?? 0, "sample")));
  await refresh();
});

// The next question's button appears where the last one's was, and must not get a second click.
on("click", "[data-command=moves] button", (_, event) => event.detail > 1 && event.preventDefault());

// A start that waited out an outage would surprise whoever stands at the machine.
async function command(url, body, moves) {
  try {
    const { state, refusal } = await call("POST", url, body, { once: moves });
    if (refusal) throw new Error(sentence(refusal));
    if (state !== "done") throw new Error(moves ? "The machine has not confirmed the command." : "The machine has not confirmed that. If it is moving, use its own switch.");
  } finally {
    refresh();
  }
}

function reveal(title, secret) {
  if (!secret) return toast("That name already had an account, which can now enter this project with its own password. If you meant someone else, remove it and choose another name.", true);
  const dialog = document.getElementById("secret");
  const field = dialog.querySelector("input");
  dialog.querySelector("h2").textContent = title;
  dialog.onclose = () => (field.value = "");
  dialog.showModal();
  field.value = secret;
  field.select();
}

// Filters apply as they are typed, and stay in the address so that it can be shared.
let typing;

function filter(form) {
  clearTimeout(typing);
  const given = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(given)}`);
  refresh();
}

on("input", "[data-filters]", (form) => {
  clearTimeout(typing);
  if (form.checkValidity()) typing = setTimeout(filter, 200, form);
});
on("submit", "[data-filters]", (form, event) => {
  event.preventDefault();
  filter(form);
});
