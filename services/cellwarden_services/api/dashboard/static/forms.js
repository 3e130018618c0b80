// A form with data-call="METHOD URL" is sent to the API as JSON.
//
// On the form:  data-ids adds the ticked rows; data-confirm asks first; data-go goes to an address;
//               data-done is the message; data-reveal names a secret in the answer; data-keep keeps
//               what was typed.
// On a field:   dots in its name nest it; data-json parses it; data-list gathers it into a list;
//               data-optional leaves it out if blank, and data-if-changed if untouched.
import { call } from "./api.js";
import { tick, ticked } from "./controls.js";
import { all, count, on, toast } from "./dom.js";
import { refresh } from "./live.js";

export function values(form) {
  const body = {};
  for (const field of all("[name]:enabled", form)) {
    const { dataset, value } = field;
    if (field.type === "checkbox" && !field.checked) continue;
    if ("optional" in dataset && !value.trim()) continue;
    if ("ifChanged" in dataset && value === field.defaultValue) continue;
    const path = field.name.split(".");
    const name = path.pop();
    const parent = path.reduce((object, key) => (object[key] ??= {}), body);
    const parsed = field.type === "number" ? field.valueAsNumber : "json" in dataset ? JSON.parse(value) : value;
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
      await work(form);
    } catch (error) {
      if (error.name === "AbortError") return;
      if (fault) Object.assign(fault, { hidden: false, textContent: error.message });
      else toast(error.message, true);
    } finally {
      form.ariaBusy = null;
    }
  });
}

onSubmit("[data-call]", async (form) => {
  const { dataset } = form;
  const unticked = form.querySelector("[data-needs-one]:not(:has(:checked))");
  if (unticked) throw new Error(unticked.dataset.needsOne);
  if (dataset.confirm && !confirm(dataset.confirm)) return;
  const body = { ...values(form), ...("ids" in dataset && { ids: ticked() }) };
  const [method, url] = dataset.call.split(" ");
  if (method === "PATCH") body.changes ??= {};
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
