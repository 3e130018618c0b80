// The files of a drop or a file chooser, each with its path.

const isHidden = (path) => /(^|\/)(\.|__MACOSX\/)/.test(path);

export const chosenFiles = (input) =>
  [...input.files].map((file) => ({ file, name: file.webkitRelativePath || file.name })).filter(({ name }) => !isHidden(name));

export async function droppedFiles(transfer) {
  // The items are gone once the event is over, so take them all before the first wait.
  const items = [...transfer.items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile()).filter(Boolean);
  const found = [];
  for (const item of items) {
    if (item instanceof File) found.push({ file: item, name: item.name });
    else await gather(item, found);
  }
  return found;
}

async function gather(entry, found) {
  const name = entry.fullPath.slice(1);
  if (isHidden(name)) return;
  if (entry.isFile) {
    found.push({ file: await new Promise((resolve, reject) => entry.file(resolve, reject)), name });
    return;
  }
  const reader = entry.createReader();
  // A reader gives a hundred entries at a time.
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of some) await gather(child, found);
  }
}
