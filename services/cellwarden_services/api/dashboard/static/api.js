// Calls to the REST API.

const PATIENCE_S = [1, 2, 4, 8, 15];
const FIELD_PATH = /^(\w+\.)+(?=\w+: )/;
const csrf = document.querySelector("meta[name=csrf-token]");

export const retryKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Sends JSON or a file, and rides out a short outage unless `once`. Throws the API's own sentence. */
export async function call(method, url, body, { key = retryKey(), onProgress, signal, once } = {}) {
  for (const wait_s of once ? [null] : [...PATIENCE_S, null]) {
    signal?.throwIfAborted();
    const { status, response } = await send(method, url, body, key, onProgress, signal);
    signal?.throwIfAborted();
    if (status >= 200 && status < 300) {
      if (csrf && response?.csrf_token) csrf.content = response.csrf_token;
      return response;
    }
    if (status === 401 && csrf) throw new Error("Your session has ended. Reload the page to log in.");
    // A file that the server or a proxy refuses midway can look like a lost connection too.
    if (wait_s === null || ![0, 502, 503, 504].includes(status)) {
      const cause = response?.detail?.replace(FIELD_PATH, "");
      throw Object.assign(new Error(sentence(cause ?? `Cellwarden did not answer (status ${status})`)), { status });
    }
    await new Promise((resolve) => setTimeout(resolve, 1000 * wait_s));
  }
}

export const sentence = (cause) => `${cause[0].toUpperCase()}${cause.slice(1).replace(/\.$/, "")}.`;

// Only XMLHttpRequest tells of an upload's progress.
function send(method, url, body, key, onProgress, signal) {
  const request = new XMLHttpRequest();
  const isFile = body instanceof Blob;
  request.open(method, url);
  request.responseType = "json";
  request.setRequestHeader("Content-Type", isFile ? "application/octet-stream" : "application/json");
  request.setRequestHeader("Idempotency-Key", key);
  if (csrf) request.setRequestHeader("X-CSRF-Token", csrf.content);
  if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded);
  signal?.addEventListener("abort", () => request.abort(), { once: true });
  return new Promise((resolve) => {
    request.onloadend = () => resolve(request);
    request.send(isFile || !body ? body : JSON.stringify(body));
  });
}
