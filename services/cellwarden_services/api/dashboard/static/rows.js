// A list in a form. Each data-row in a data-rows="NAME" becomes one item of it.
import { all, on } from "./dom.js";

function number(list) {
  for (const [index, row] of all("[data-row]", list).entries()) {
    for (const field of all("[data-name]", row)) field.name = `${list.dataset.rows}.${index}.${field.dataset.name}`;
  }
}

on("click", "[data-add-row]", (button) => {
  const list = button.closest("[data-rows]");
  const template = list.querySelector("template");
  template.before(template.content.cloneNode(true));
  number(list);
  template.previousElementSibling.querySelector("input").focus();
});
on("click", "[data-remove-row]", (button) => {
  const list = button.closest("[data-rows]");
  button.closest("[data-row]").remove();
  number(list);
});
for (const list of all("[data-rows]")) number(list);

// A field with data-offers="ID" puts its value in that datalist.
on("focusin", "[list]", ({ list }) => {
  const offered = all(`[data-offers="${list?.id}"]`);
  if (offered.length) list.replaceChildren(...offered.map(({ value }) => new Option(value)));
});

/** Numbers as people type a list of them, with decimal points or decimal commas. */
export function numbers(text) {
  const words = text.split(/,?[\s;]+|,$/).filter(Boolean);
  const hasPoints = text.includes(".");
  return words.flatMap((word) => {
    const isDecimalComma = !hasPoints && /^0,\d+$/.test(word);
    const mayBeOne = !hasPoints && words.length > 1 && /^\d+,(\d\d?|\d{4,})$/.test(word);
    const value = Number(isDecimalComma || mayBeOne ? word.replace(",", ".") : word);
    if (Number.isFinite(value)) return value;
    throw new Error(`“${word}” is not clearly one number. Put spaces between doses, as in 0.1 1 10.`);
  });
}
